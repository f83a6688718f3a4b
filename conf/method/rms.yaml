# One signal's RMS.
defaults:
  - shared/indicator@_here_
  - _self_

_target_: railfuse.methods.baselines.indicators.Rms
signal: null # null is the first that is no sound
