# The best answer with no settings, for any mix of signals, images and features.
_target_: railfuse.methods.auto.Auto
