# One signal's RMS.
_target_: railfuse.methods.baselines.indicators.Rms
