"""The use cases, one object each. `assembly.py` puts them together, and only they call the store."""
