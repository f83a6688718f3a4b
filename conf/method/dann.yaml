# Domain-adversarial training of the plain network; it adapts to the target.
_target_: railfuse.methods.baselines.dann.Dann
