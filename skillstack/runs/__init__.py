"""Run folders: building a stack from a config, training it, storing and loading it."""
