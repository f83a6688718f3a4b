# @package _global_
# The PJR-GAFN paper's Table 2.
defaults:
  - override /dataset: rail

hydra:
  sweeper:
    params:
      ablation: none,no_se,no_progressive,no_gat,no_adv,no_joint

published: { pjr_gafn: 0.95, no_se: 0.935, no_progressive: 0.935, no_gat: 0.85, no_adv: 0.93, no_joint: 0.92 }
