# The textbook rule for bearings: the most impulsive band, then the highest fault line.
_target_: railfuse.methods.baselines.kurtogram.Kurtogram
