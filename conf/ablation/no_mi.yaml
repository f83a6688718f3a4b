defaults: [none, _self_]
mi: false
