"""Training and evaluating a stack in an environment."""
