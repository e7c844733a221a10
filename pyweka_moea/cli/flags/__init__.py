"""The flags of each command. Nothing here imports NumPy, so that `--help` is instant."""
