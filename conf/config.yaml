# railfuse train, inspect and download
defaults:
  - _self_
  - dataset: rail
  - method: pjr_gafn
  - ablation: none
  - split: grouped
  - experiment: null

seeds: 10 # runs seeds 0 to N-1
jobs: null # trials at a time; null is one per core
device: auto # auto, cpu, cuda or cuda:N
output_dir: null # null is a new folder under outputs/
robustness: false # also score with noise and with each sensor dead
noise_db: [20, 10, 5, 0] # the signal-to-noise ratios that robustness tries
published: {} # an experiment's published accuracies, by method or ablation
