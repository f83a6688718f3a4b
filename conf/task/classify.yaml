# Name each sample's class, having learned from labelled samples.
_target_: railfuse.tasks.Classify
