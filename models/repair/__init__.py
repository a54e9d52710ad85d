"""Filling the gaps in a recording."""
