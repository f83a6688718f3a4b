# @package _global_
# The MI-PSO-RBF paper's Table 1, with further baselines. Each defect is one sample, so its split leaks nothing.
defaults:
  - override /dataset: mfl
  - override /split: paper

hydra:
  sweeper:
    params:
      method: pso_rbf,rbf,mlp,pnn,svm,ga_svm,random_forest

published: { pso_rbf: 0.875, rbf: 0.70 }
