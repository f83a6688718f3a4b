# For task=detect. The last layer's patches against healthy ones.
_target_: railfuse.methods.baselines.patch_detectors.AnomalyDino
