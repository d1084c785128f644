"""The stack of levels and the loop that runs it."""
