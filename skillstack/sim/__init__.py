"""Physics: robots, and the simulators that step a batch of them."""
