"""Ways to share the engines' demand among the tanks."""
