_target_: railfuse.simulate.dataset.Simulated
simulator:
  _target_: hydra.utils.get_method
