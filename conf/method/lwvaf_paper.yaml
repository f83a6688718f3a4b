# The paper's eq. 11: its band and its weights, on unscaled features.
defaults: [lwvaf, _self_]

band_hz: [400, 600]
published_weights: true
