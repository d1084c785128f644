# A learner's left-right symmetry: +symmetry@levels.NAME.learner.symmetry=default. An off-policy
# learner also learns from mirror images of its transitions, and PPO's networks become symmetric.
_target_: skillstack.Symmetry

# A legged robot's or a humanoid's environment supplies the maps. For another body, give each as
# {swap: [[0, 3], [1, 4]], negate: [2]} or as {matrix: ROWS}.
observation: null  # a map for each group that a reflection changes
action: null
command: null      # default: goals follow their features, and a skill's every second entry is negated
