# A perceptron with one hidden layer, on pso_rbf's features.
_target_: railfuse.methods.baselines.classic.Mlp
