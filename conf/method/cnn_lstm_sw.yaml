# 1-D convolutions, an LSTM and a vote over sliding windows. A reconstruction.
defaults:
  - shared/network@_here_
  - _self_

_target_: railfuse.methods.baselines.cnn_lstm_sw.CnnLstmSw
