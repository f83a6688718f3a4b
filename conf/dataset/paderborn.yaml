# The real Paderborn measurements. `railfuse download paderborn` fetches them.
defaults: [manifest, _self_]

_target_: railfuse.data.paderborn.Paderborn
path: data/paderborn # searched to any depth
name: paderborn
bearings: null # such as [K001,KA04]; null is the healthy ones and those of `origin`
origin: real # of the damage: real, artificial or all
conditions: [N15_M07_F10] # also N09_M07_F10, N15_M01_F10, N15_M07_F04
channels: [phase_current_1, phase_current_2, vibration_1]
per_class: null # keep this many windows of each class, evenly spread
url: https://groups.uni-paderborn.de/kat/BearingDataCenter
