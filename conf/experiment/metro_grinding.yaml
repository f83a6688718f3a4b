# @package _global_
# LWVAF against its ablations and baselines, at telling rail before grinding from rail after.
defaults:
  - override /dataset: metro

hydra:
  sweeper:
    params:
      method: lwvaf,rms,pca_index
      ablation: none,equal_weights,sound_only,vibration_only
