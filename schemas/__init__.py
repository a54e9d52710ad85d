"""What crosses a boundary: frames, events, findings, aircraft profiles and settings."""
