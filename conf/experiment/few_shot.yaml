# @package _global_
# The learning curve from 1 to 20 labelled pictures a class. Give the pictures' manifest as dataset.path.
defaults:
  - override /dataset: manifest

hydra:
  sweeper:
    params:
      method: auto,pretrained,cnn
      split.shots: 1,2,5,10,20

variant: { height: 64, width: 64 }
