# Mutual-information selection, and an RBF network refined by a particle swarm.
_target_: railfuse.methods.pso_rbf.PsoRbf
