# Motor current and vibration, several bearings a class. Simulated unless given a path.
defaults:
  - shared/simulated@_here_
  - _self_

simulator:
  path: railfuse.simulate.bearing.bearing
