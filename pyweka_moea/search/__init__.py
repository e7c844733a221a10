"""What the searches share: encoded rows, the archive, rounds of tasks, deadlines and picks."""
