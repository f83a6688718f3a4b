# A plain convolutional branch per modality.
_target_: railfuse.methods.baselines.cnn.Cnn
