# @package _global_
# Any method under both splits, to show how much of a shuffled score is leakage.
defaults:
  - override /dataset: bearing

hydra:
  sweeper:
    params:
      split: grouped,paper
