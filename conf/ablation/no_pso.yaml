pso: false
