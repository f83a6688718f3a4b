# Features at three depths, weighted by attention. A reconstruction.
defaults:
  - shared/network@_here_
  - _self_

_target_: railfuse.methods.baselines.mfdf_net.MfdfNet
