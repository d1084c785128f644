load: null                    # a run to take this level from, with its parts and their settings
frozen: null                  # keep weights and normalisers fixed; default: true if loaded
transfer: false               # let a loaded, frozen level act in another body than it was trained in
explore: null                 # act with noise during training; default: true unless frozen
command: null                 # the space of what the level above, or the prior, tells this one
discount: 0.99                # for each environment step
action_scale: 1.0             # the bottom level uses this share of each action's range, about its middle;
                              # for actions with no bounds, any factor
control_interval: null        # give control back after so many decisions
termination_probability: 0.0  # or with this probability after each
replay_capacity: 300000       # decisions
