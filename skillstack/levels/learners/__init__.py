"""How a level acts and improves."""
