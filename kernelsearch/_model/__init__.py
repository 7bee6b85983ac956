"""The model that is deployed: its members, their calibration, and the link to answers."""
