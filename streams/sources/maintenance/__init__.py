"""Maintenance tables as events."""
