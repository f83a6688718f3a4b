# Fixed convolution kernels under a ridge classifier, for signals.
_target_: railfuse.methods.baselines.minirocket.MiniRocket
