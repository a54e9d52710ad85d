"""The `qarwatch` command."""
