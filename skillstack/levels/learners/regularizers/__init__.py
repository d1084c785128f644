"""Losses on a policy that PPO and SAC add to their actor's."""
