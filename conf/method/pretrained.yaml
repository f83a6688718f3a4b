# A frozen image backbone under a linear classifier.
_target_: railfuse.methods.baselines.pretrained.Pretrained
