vibration: false
