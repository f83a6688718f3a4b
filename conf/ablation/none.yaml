# Every part on. A toggle that is off reaches the method as an argument of the same name.
# pjr_gafn
se: true
progressive: true
gat: true
adv: true
joint: true
# lwvaf
laplacian: true
sound: true
vibration: true
# pso_rbf
mi: true
pso: true
schedules: true
