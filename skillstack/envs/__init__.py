"""Gymnasium environments as the stack sees them, and the bundled bodies."""
