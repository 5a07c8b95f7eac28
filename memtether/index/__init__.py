"""Each searched namespace held in memory, and kept in step with the store."""
