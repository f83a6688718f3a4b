defaults: [none, _self_]
sound: false
