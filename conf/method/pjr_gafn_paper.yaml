# The paper's own recipe: Adam at 5e-4, batches of 50, 600 epochs. Its split is split=paper.
defaults: [pjr_gafn, _self_]

learning_rate: 0.0005
weight_decay: 0.0
epochs: 600
patience: null
augment: false
view: spectrogram
