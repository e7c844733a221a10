"""The only use of Numba's private classes. They make compiling and loading quicker, and change no result."""
