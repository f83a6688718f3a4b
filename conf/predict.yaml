# railfuse predict
model: null # the output_dir of a training run, or a model.safetensors
configuration: null # for a sweep, words that pick one, such as "pjr_gafn no_se"
input: null # a manifest, a folder or one recording
rate: null # Hz, where neither the files nor a manifest give one
backbone: null # the image backbone's folder, if it has moved since training
device: auto # where that backbone runs: auto, cpu, cuda or cuda:N
trust: [] # your own modules that the model may import, such as [mine]
output_dir: null
