# For task=detect. An isolation forest on plain features.
_target_: railfuse.methods.baselines.detectors.Isolation
