# The best answer with no settings, for any mix of signals, images and features.
_target_: railfuse.methods.auto.Auto
backbone: facebook/dinov2-small # for images: a name on huggingface.co, or a folder
calibrate: true
