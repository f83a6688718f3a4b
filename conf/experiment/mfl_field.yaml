# @package _global_
# The MI-PSO-RBF paper's Table 2, with the settings of its section 5.4.
defaults:
  - override /dataset: mfl_field
  - override /split: paper

hydra:
  sweeper:
    params:
      method: pso_rbf,rbf,mlp,pnn,svm,ga_svm,random_forest

variant:
  features: paper
  emphasis: { spacing: 1.5, skewness: 1.3 }
  neurons: 10
  particles: 15
  class_weights: { shelling: 1.5 }

published:
  pso_rbf: { accuracy: 0.80, f1: 0.797, kappa: 0.732 }
  rbf: { accuracy: 0.60, f1: 0.595, kappa: 0.463 }
