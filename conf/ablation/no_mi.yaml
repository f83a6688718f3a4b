mi: false
