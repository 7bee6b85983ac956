"""The model that is deployed: refitting, calibration and the model file."""
