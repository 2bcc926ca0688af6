"""A source in, raw rows out."""
