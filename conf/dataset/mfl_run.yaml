# A kilometre of flux leakage with its true events, for `railfuse scan` or to learn from. Simulated unless given a path.
defaults:
  - shared/simulated@_here_
  - _self_

simulator:
  path: railfuse.simulate.mfl_run.mfl_run
events: events.csv
physics:
  defects: 1.0 # the share of the sites, one in 5 m, that have a defect
  joins: true # welds and joints
  steady: false # one level of noise throughout, under which the weakest defects vanish
