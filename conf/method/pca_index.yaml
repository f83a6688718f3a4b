# The first principal component of lwvaf's features.
_target_: railfuse.methods.baselines.indicators.PcaIndex
