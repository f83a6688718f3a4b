# Magnetic flux leakage over 100 natural defects. Simulated unless given a path.
defaults:
  - shared/simulated@_here_
  - _self_

simulator:
  path: railfuse.simulate.mfl.mfl_field
window_s: null
test_share: 0.2
