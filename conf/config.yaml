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

false_alarms: 0.05 # under task=detect, the share of healthy samples that may raise the alarm
tune: {} # by a method's setting, a list or {low, high, log} to choose from inside each training set
tune_budget: null # the most candidates to try; by default all of the lists, or 20 with a range
variant: {} # an experiment's settings, for each of its methods that has them
published: {} # an experiment's published figures, by method or ablation: an accuracy, or several by metric
