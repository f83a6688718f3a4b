# 1-D convolutions, an LSTM and a vote over sliding windows. A reconstruction.
_target_: railfuse.methods.baselines.cnn_lstm_sw.CnnLstmSw
