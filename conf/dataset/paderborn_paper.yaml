# The PJR-GAFN paper's five bearings, as 400 windows of 400 points. Three classes have one bearing: use split=paper.
defaults: [paderborn, _self_]

name: paderborn_paper
bearings: [K001, KA04, KA15, KB23, KI21]
window_s: 0.00625
per_class: 100
