adaptation: false
