"""Other people's environments, as a `VecEnv`: Gymnasium's, and batched simulators."""
