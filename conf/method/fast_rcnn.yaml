# Images only: fixed regions, pooled and merged. A reconstruction.
defaults:
  - shared/network@_here_
  - _self_

_target_: railfuse.methods.baselines.fast_rcnn.FastRcnn
