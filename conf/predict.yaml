# railfuse predict
model: null # the output_dir of a training run
configuration: null # for a sweep, words that pick one, such as "pjr_gafn no_se"
input: null # a manifest or a folder
rate: null # Hz, where neither the files nor a manifest give one
backbone: null # the image backbone's folder, if it has moved since training
output_dir: null
