# Mutual-information selection, and an RBF network refined by a particle swarm.
defaults: [rbf, _self_]

_target_: railfuse.methods.pso_rbf.PsoRbf
particles: ${oc.select:variant.particles,20}
iterations: 200
inertia: piecewise # the paper's eq. 6, or decay (by 0.95 an iteration)
max_speed: 0.03 # the velocity clamp, in each parameter's own scale
patience: 20 # stop after this many iterations that together gain less than `tolerance`
tolerance: 0.0001
