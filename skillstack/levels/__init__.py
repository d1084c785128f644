"""A level of control: one learner, its objectives and its replay."""
