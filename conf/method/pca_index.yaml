# The first principal component of lwvaf's features.
defaults:
  - shared/indicator@_here_
  - _self_

_target_: railfuse.methods.baselines.indicators.PcaIndex
