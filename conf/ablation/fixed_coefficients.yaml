defaults: [none, _self_]
schedules: false
