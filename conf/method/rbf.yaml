# An RBF network with k-means++ centres and least-squares weights.
defaults:
  - shared/selected@_here_
  - _self_

_target_: railfuse.methods.pso_rbf.method.Rbf
neurons: ${oc.select:variant.neurons,15}
class_weights: ${oc.select:variant.class_weights,{}} # such as {shelling:1.5}
