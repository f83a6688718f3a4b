# A Gaussian SVM tuned on a grid, on pso_rbf's features.
_target_: railfuse.methods.baselines.classic.Svm
