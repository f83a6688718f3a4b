# @package _global_
# The PJR-GAFN paper's Table 4. Three classes have one bearing, so only its leaky split is possible.
defaults:
  - override /dataset: paderborn_paper
  - override /split: paper

hydra:
  sweeper:
    params:
      method: pjr_gafn,isae_lda_svc,mfdf_net,cnn_lstm_sw,ecarrnet

published: { pjr_gafn: 0.998, isae_lda_svc: 0.97, mfdf_net: 0.98, cnn_lstm_sw: 0.968, ecarrnet: 0.982 }
