"""Transitions that were recorded before a run: reading them, and writing them."""
