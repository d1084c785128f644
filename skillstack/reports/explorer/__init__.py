"""The page on which a user picks a skill and watches what it does."""
