"""The multitask experiment's return on each task, without and with PCGrad."""

from benchmarks.measuring import compare

PCGRAD = [f"+gradients@levels.task.learner.{x}_gradients=pcgrad" for x in ("critic", "actor")]
TASKS = [f"return_mean/{task}" for task in ("stand", "walk", "run")]

if __name__ == "__main__":
    methods, columns = {"plain": [], "pcgrad": PCGRAD}, ["seconds", "return_mean", *TASKS]
    compare(__doc__, "multitask", ["experiment=multitask"], methods, columns)
