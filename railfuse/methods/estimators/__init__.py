"""Small classifiers on arrays, which several methods share. Classes are codes from 0."""
