_target_: skillstack.Goals
low: [-3.0, -3.0]  # in the units of the goal objective's features
high: [3.0, 3.0]
