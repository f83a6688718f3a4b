progressive: false
