# 800 pairs of a picture and 1,000 vibration points. Simulated unless given a path.
defaults:
  - shared/simulated@_here_
  - _self_

simulator:
  path: railfuse.simulate.rail.rail
