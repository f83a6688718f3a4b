# Sparse autoencoders, LDA and an SVC. A reconstruction.
_target_: railfuse.methods.baselines.isae_lda_svc.IsaeLdaSvc
