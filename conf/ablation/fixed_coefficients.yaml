schedules: false
