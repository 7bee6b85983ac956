"""A stored study, from its definition to its results."""
