# railfuse monitor
defaults:
  - _self_
  - dataset: metro
  - method: lwvaf
  - ablation: none

grindings: null # a table of section, date and optionally side
model: null # an earlier output, whose band, scale, weights and windows are carried forward
update: null # with model: incremental or minibatch
output_dir: null
