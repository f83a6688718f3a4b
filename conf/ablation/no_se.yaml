se: false
