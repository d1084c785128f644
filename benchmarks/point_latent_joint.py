"""A planner and skills that share its encoder, and the same with that encoder left untrained."""

from benchmarks.measuring import compare

METHODS = {"trained": [], "untrained": ["levels.task.learner.encoder_rate_factor=0"]}

if __name__ == "__main__":
    columns = ["seconds", "success_rate", "length_mean"]
    compare(__doc__, "point_latent_joint", ["experiment=point_latent_joint"], METHODS, columns)
