"""A legged robot from an MJCF file: what is inferred from it, and the model that is simulated."""
