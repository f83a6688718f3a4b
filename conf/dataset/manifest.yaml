# Your own recordings; docs/data.md has the format.
_target_: railfuse.data.manifest.Manifest
path: null # a manifest, a feature table or a folder of class folders
name: null # in tables; null is the manifest's folder
label: label # the column of classes
group: null # the column to hold out by; null is `group` if there is one, and `recording` is the row
modalities: null # the file columns to keep; null is all
features: null # a feature table's columns to use; null is every numeric one but time, index, id and speed
window_s: 1.0 # null keeps each recording whole
rate: null # Hz, where neither the file nor the manifest gives one
test_share: 0.25 # under split=paper
