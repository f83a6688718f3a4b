defaults: [none, _self_]
vibration: false
