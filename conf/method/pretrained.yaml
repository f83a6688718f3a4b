# A frozen image backbone under a linear classifier.
_target_: railfuse.methods.baselines.pretrained.Pretrained
backbone: facebook/dinov2-small # a name on huggingface.co, or a folder
