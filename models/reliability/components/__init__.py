"""Reliability figures and removal forecasts for each part number."""
