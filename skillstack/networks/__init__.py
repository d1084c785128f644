"""Network blocks that know nothing of reinforcement learning's control flow."""
