# Correlation alignment under ridge regression; it adapts to the target.
_target_: railfuse.methods.baselines.coral.Coral
