sound: false
