"""What turns coded rows into features: scalings, geometries and the user's own transformer."""
