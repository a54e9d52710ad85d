"""Readers that turn users' files into recordings and maintenance events."""
