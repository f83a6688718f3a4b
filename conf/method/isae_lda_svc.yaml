# Sparse autoencoders, LDA and an SVC. A reconstruction.
defaults:
  - shared/network@_here_
  - _self_

_target_: railfuse.methods.baselines.isae_lda_svc.IsaeLdaSvc
