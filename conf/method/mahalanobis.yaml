# For task=detect. The distance of band powers from the healthy mean.
_target_: railfuse.methods.baselines.detectors.Mahalanobis
