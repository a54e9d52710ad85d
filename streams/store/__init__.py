"""The SQL store. No other package holds SQL."""
