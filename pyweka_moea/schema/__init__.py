"""What a model knows of its training table: its columns, its outcome and their profiles."""
