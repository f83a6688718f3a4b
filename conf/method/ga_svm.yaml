# A Gaussian SVM tuned by a genetic algorithm, on pso_rbf's features.
_target_: railfuse.methods.baselines.classic.GaSvm
