# Sound and vibration before and after grinding. Simulated unless given a path.
defaults:
  - shared/simulated@_here_
  - _self_

simulator:
  path: railfuse.simulate.metro.metro
physics:
  depth_um: [3, 45] # the range of the rails' amplitudes just before grinding
group: section
