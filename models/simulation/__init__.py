"""Seeded flights and maintenance histories."""
