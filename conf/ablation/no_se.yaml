defaults: [none, _self_]
se: false
