"""What a study stores: its settings, data, journals, results and model. See docs/formats.md."""
