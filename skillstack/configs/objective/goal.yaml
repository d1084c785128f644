_target_: skillstack.Goal
_partial_: true

features: [position]   # the groups that a goal is a value of
tolerance: 0.5         # within this distance, the level has arrived and gives control back
arrival_reward: 1.0    # (schedule) for each decision that ends there
progress_weight: 1.0   # (schedule) for each unit of distance gained; 0 for a sparse reward
relabel_fraction: 0.5  # the share of sampled windows whose goal becomes a place reached (not PPO)
lookahead: 20          # within so many decisions, under the same command
