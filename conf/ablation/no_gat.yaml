gat: false
