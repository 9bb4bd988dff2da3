"""The kernels behind the operations. Each maps one image to another, and all have the same signature."""
