"""Where results leave for people: metrics, notifications and the report."""
