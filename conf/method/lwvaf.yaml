# Sound and vibration levels, fused with Laplacian weights.
defaults:
  - shared/indicator@_here_
  - _self_

_target_: railfuse.methods.lwvaf.Lwvaf
k: 8 # neighbours
t: 0.5 # the heat kernel's width, times the mean squared length of an edge
published_weights: false
