"""A run's config: its keys and defaults, what the user wrote, and what it may import."""
