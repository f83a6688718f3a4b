# railfuse train, inspect and download
#
# A file in a group names a class, and gives only what differs from that class's defaults. `--cfg job` prints every
# setting, these among them: seeds, jobs, device, output_dir, robustness and noise_db (railfuse/options.py).
defaults:
  - _self_
  - dataset: rail
  - method: pjr_gafn
  - ablation: none
  - split: grouped
  - task: classify
  - experiment: null

variant: {} # an experiment's settings, for each of its methods that has them
published: {} # an experiment's published accuracies, by method or ablation
