"""Exploring, and planning routes, on a graph of places."""
