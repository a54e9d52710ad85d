"""Fuel faults: detection, diagnosis and prognosis."""
