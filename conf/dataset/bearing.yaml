# Motor current and vibration, several bearings a class. Simulated unless given a path.
defaults:
  - shared/simulated@_here_
  - _self_

simulator:
  path: railfuse.simulate.bearing.bearing
physics:
  classes: [healthy, outer, inner, both] # or ball
  run_up: 0.0 # the share by which the speed rises during a recording
