# @package _global_
# The matrix of loads, as papers give it and with the bearings held out too. Give the CWRU manifest as dataset.path.
defaults:
  - override /dataset: manifest
  - override /method: auto
  - override /split: transfer

split:
  by: load_hp

hydra:
  sweeper:
    params:
      split.hold_out_groups: false,true
