defaults: [none, _self_]
gat: false
