"""The `skillstack` command."""
