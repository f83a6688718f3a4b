# 500 m of line-scan frames and axle-box vibration with their true events. Simulated unless given a path.
defaults:
  - shared/simulated@_here_
  - _self_

simulator:
  path: railfuse.simulate.rail_run.rail_run
events: events.csv
physics:
  defects: 1.0 # the share of the sites, one in 5 m, that have a defect
