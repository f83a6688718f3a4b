# @package _global_
# The MI-PSO-RBF paper's Table 1, with further baselines. Each defect is one sample, so its split leaks nothing.
defaults:
  - override /dataset: mfl
  - override /split: paper

hydra:
  sweeper:
    params:
      method: pso_rbf,rbf,mlp,pnn,svm,ga_svm,random_forest

# Its MCC may be the binary one averaged over classes, which is not ours, and so is left out.
published:
  pso_rbf: { accuracy: 0.875, f1: 0.817, kappa: 0.818 }
  rbf: { accuracy: 0.70, f1: 0.645, kappa: 0.573 }
