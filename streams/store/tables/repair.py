"""What the repair models have learned."""
