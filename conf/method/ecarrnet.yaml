# An autoencoder, a residual block and a bidirectional LSTM. A reconstruction.
_target_: railfuse.methods.baselines.ecarrnet.EcarrNet
