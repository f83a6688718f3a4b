# A Gaussian SVM tuned on a grid, on pso_rbf's features.
defaults:
  - shared/selected@_here_
  - _self_

_target_: railfuse.methods.baselines.classic.Svm
