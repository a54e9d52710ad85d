"""Sample validity, flights and their phases."""
