"""What a level wants."""
