defaults:
  - /dataset/manifest@_here_
  - _self_

_target_: railfuse.simulate.dataset.Simulated
simulator:
  _target_: hydra.utils.get_method
scale: 1.0 # the amount of data, against the paper's
seed: 0 # of the simulation
