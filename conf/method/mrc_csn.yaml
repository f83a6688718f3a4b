# Images only: multi-scale residual blocks with attention. A reconstruction.
defaults:
  - shared/network@_here_
  - _self_

_target_: railfuse.methods.baselines.mrc_csn.MrcCsn
