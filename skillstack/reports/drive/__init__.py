"""The live view of `skillstack drive`."""
