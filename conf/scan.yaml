# railfuse scan
defaults:
  - _self_
  - dataset: null # in place of input: a simulated run, or a dataset with its settings

model: null # the output_dir of a training run, or a model.safetensors
configuration: null # for a sweep, words that pick one
input: null # a manifest, a folder or one recording
threshold: null # the confidence from which an event is listed; 0 lists every candidate
events: null # the true events, to score the scan against
healthy: null # the model's classes that are no defect; by default those called normal, healthy or the like
backbone: null # the image backbone's folder, if it has moved since training
device: auto # where that backbone runs: auto, cpu, cuda or cuda:N
trust: [] # your own modules that the model may import, such as [mine]
output_dir: null

# For the rows that have none in a manifest
rate: null # Hz
speed_kmh: null
mm_per_pixel: null
position: null # metres or chainage, of a lone recording or of the first that join= joins
join: false # whether the files, in their order, are one run
