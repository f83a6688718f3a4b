# A plain convolutional branch per modality.
defaults:
  - shared/network@_here_
  - _self_

_target_: railfuse.methods.baselines.cnn.Cnn
