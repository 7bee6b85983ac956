"""From trials to conclusions: the choice, the corrected estimate and the family comparison."""
