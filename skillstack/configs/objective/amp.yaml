_target_: skillstack.AMP
_partial_: true

motions: skillstack/walk  # a file, a folder, or a list of them or of {path, weight, command}
joint_map: null           # a YAML file, for a body or a skeleton of your own
mirror: true              # also learn from each clip with left and right swapped
features: [body]          # the groups that the discriminator sees
window: 2                 # in so many consecutive frames

width: 128
depth: 2
learning_rate: 3.0e-4     # (schedule)
batch_size: 256           # windows of each kind: recent, replayed and expert
recent_rows: 8192
updates_per_step: 0.0015
replay_capacity: 50000    # windows, in the discriminator's own replay
keep_probability: 0.1     # that it admits a new one once it is full
gradient_penalty: 1.0     # (schedule) more flattens the reward, and other objectives then win
weight_decay: 1.0e-4      # (schedule)
logit_weight_decay: 0.01  # (schedule) of the last layer

normalize: true           # divide the reward by the standard deviation of its discounted returns
clip_max: 5.0             # (schedule)
scale: 1.0                # (schedule) its weight among the level's objectives

start_probability: 0.8    # that a training episode starts in a state from the clips
max_rejections: null      # end a training episode after so many transitions in a row
rejection_threshold: 0.1  # whose probability of being an expert's is below this
