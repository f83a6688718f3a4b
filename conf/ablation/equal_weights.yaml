defaults: [none, _self_]
laplacian: false
