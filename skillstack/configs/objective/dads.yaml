_target_: skillstack.DADS
_partial_: true

# The skill model.
features: null           # groups whose change it predicts; default: position if there is one, or all
context: []              # groups that it is also given. The body's state gives the answer away.
heading: null            # a group with the cosine and sine of a body's yaw: skills are then in its frame
encoder: null            # or learned ones: +skill_encoder@levels.NAME.objectives.dads.encoder=...
components: 1            # of the Gaussian mixture
width: 64
std: 2.0                 # (schedule) in units of the features' recent change
learn_std: false         # if true, std is the floor of the learned one
learning_rate: 3.0e-4    # (schedule)
batch_size: 512
recent_rows: 20000       # it is fitted to so many of the newest transitions
updates_per_step: 0.004  # for each environment step
importance_clip: null    # c: weigh transitions by their action's density now over then, from 1/c to c (SAC)
orthogonal_weight: 0.0   # (schedule) of a penalty on each layer: |W'W - I|^2, on its shorter side
l2_weight: 0.0           # (schedule) the sum of its squared weights
spectral_weight: 0.0     # (schedule) its largest singular value, squared

# The reward: clip(scale * (normalised reward + offset)).
prior_samples: 32        # L, the skills to compare with; discrete skills use every one instead
spread: true             # the remedy for collapse; false gives the paper's reward
spread_about_zero: false # spread skills about no change, not the mean one, so that none pays for standing
relabel_fraction: 0.5    # the share of sampled windows that is learned under a new skill (not PPO)
warmup_steps: 0          # the reward is 0 for so many environment steps
normalize: true          # by the running mean and standard deviation
offset: 0.5              # (schedule) above 0, staying alive pays
scale: 1.0               # (schedule)
scale_with_std: false    # also multiply by std, so that the reward fades as std is annealed
clip_min: -10.0          # (schedule)
clip_max: 10.0           # (schedule)
