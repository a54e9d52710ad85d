"""What happens to a message, whether a worker or `run` brought it."""
