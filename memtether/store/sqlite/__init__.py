"""What is SQLite's alone: the file, its locks, migrating it, copying it and clearing deleted text out of it."""
