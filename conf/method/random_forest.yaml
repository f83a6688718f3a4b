# A random forest, on pso_rbf's features.
_target_: railfuse.methods.baselines.classic.RandomForest
