defaults: [none, _self_]
pso: false
