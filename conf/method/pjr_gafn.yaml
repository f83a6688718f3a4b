# Progressive joint representation graph attention fusion, for any two signals or images.
defaults:
  - shared/network@_here_
  - _self_

_target_: railfuse.methods.pjr_gafn.PjrGafn
size: 32 # features per step, of which there are width / 4
rounds: 2 # of progressive fusion
feedback: both # feed back both modalities' features, or each one's own
graph: sample # nodes are the steps of one sample, or (track) successive samples
loss_weights: { task: 1.0, reconstruction: 1.0, similarity: 1.0, difference: 1.0, source: 1.0, modality: 1.0 }
