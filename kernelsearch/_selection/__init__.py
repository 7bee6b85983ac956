"""From trials to conclusions: the choice, its corrected estimate, and the comparisons."""
