"""The study folder, which is the record: its settings, data, journal and results."""
