adv: false
