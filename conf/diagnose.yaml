# railfuse diagnose
input: null # a manifest, a folder or one recording
baseline: null # recordings of the same machines when they were healthy, which then set the limits
output_dir: null

# For the rows that have none in a manifest
rate: null # Hz
rpm: null # a number, or the name of a variable or a channel in each file
pulses_per_turn: null # where that channel is a tachometer's
bpfo: null # the fault orders, as multiples of the shaft's speed
bpfi: null
bsf: null # the spin; a damaged ball strikes at twice this
ftf: null
balls: null # or the geometry, with both diameters in one unit
ball_diameter: null
pitch_diameter: null
contact_angle: null # degrees
