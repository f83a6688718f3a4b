# An autoencoder, a residual block and a bidirectional LSTM. A reconstruction.
defaults:
  - shared/network@_here_
  - _self_

_target_: railfuse.methods.baselines.ecarrnet.EcarrNet
