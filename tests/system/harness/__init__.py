"""A seeded fault harness: workers must end with what a quiet `run` finds, whatever is done to them."""
