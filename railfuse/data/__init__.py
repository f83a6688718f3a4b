"""From a manifest and its files to `Samples`, and from `Samples` to splits."""
