# An RBF network with k-means++ centres and least-squares weights.
_target_: railfuse.methods.pso_rbf.method.Rbf
