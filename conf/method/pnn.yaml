# A probabilistic neural network, on pso_rbf's features.
_target_: railfuse.methods.baselines.classic.Pnn
