defaults: [none, _self_]
progressive: false
