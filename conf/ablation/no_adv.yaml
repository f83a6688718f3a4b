defaults: [none, _self_]
adv: false
