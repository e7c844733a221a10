"""What kernels share, and the only use of Numba."""
