# @package _global_
# The PJR-GAFN paper's Table 1.
defaults:
  - override /dataset: rail

hydra:
  sweeper:
    params:
      method: pjr_gafn,fast_rcnn,mrc_csn,isae_lda_svc,mfdf_net,cnn_lstm_sw,ecarrnet

published:
  { pjr_gafn: 0.95, fast_rcnn: 0.83, mrc_csn: 0.835, isae_lda_svc: 0.935, mfdf_net: 0.915, cnn_lstm_sw: 0.91, ecarrnet: 0.94 }
