"""What is PostgreSQL's alone. It needs the extra `memtether[postgres]`."""
