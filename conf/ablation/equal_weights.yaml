laplacian: false
