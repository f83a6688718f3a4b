# Images only: fixed regions, pooled and merged. A reconstruction.
_target_: railfuse.methods.baselines.fast_rcnn.FastRcnn
