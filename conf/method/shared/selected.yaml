clean: true # remove each signal's drift and noise first
features: ${oc.select:variant.features,all} # all nine per channel, or the paper's six
keep: 6 # features, by mutual information
estimator: knn # of mutual information: knn or kde
emphasis: ${oc.select:variant.emphasis,{}} # factors on standardised features, such as {spacing:1.5}
