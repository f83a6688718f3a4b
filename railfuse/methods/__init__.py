"""Every way of going from samples to class probabilities. `base.Method` is the contract."""
