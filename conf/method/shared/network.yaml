# Inputs
height: 32 # of the plane that each signal or image becomes
width: 200
view: spectrogram # of a signal: spectrogram, envelope or fold
contrast: false # stretch each image's contrast
augment: true # random gain, resonances, exposure and flips
# Training
learning_rate: 0.003
weight_decay: 0.05
batch_size: 50
epochs: 200 # at most
patience: 200 # steps without a gain on validation; null trains for every epoch at a steady rate
budget: 300 # steps, where groups are too few to spare for validation
mixed_precision: true # bfloat16 while training, on processors that have it
