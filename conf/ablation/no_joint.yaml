joint: false
