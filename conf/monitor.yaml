# railfuse monitor
defaults:
  - _self_
  - dataset: metro
  - method: lwvaf
  - ablation: none

grindings: null # a table of section, date and optionally side
limit: null # the level at which to grind, in µm where the sensor's unit is stated
margin_db: null # or that many decibels over the background; 12 by default
axle_box: null # the channels of axle-box acceleration, or false; by default a lone or vertical one
model: null # an earlier output, whose band, scale, weights and windows are carried forward
update: null # with model: incremental or minibatch
output_dir: null
