defaults: [none, _self_]
joint: false
