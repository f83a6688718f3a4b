# Features at three depths, weighted by attention. A reconstruction.
_target_: railfuse.methods.baselines.mfdf_net.MfdfNet
