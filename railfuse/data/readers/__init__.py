"""One file in, arrays or cells out."""
