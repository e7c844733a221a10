"""Tables: their schema, their file formats and their discretization."""
