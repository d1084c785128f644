"""`experiment=skills`, as it is, on an environment such as a user would write."""

from benchmarks.measuring import measure_skills

if __name__ == "__main__":
    crane = ["env.id=benchmarks.crane:Crane-v0", "env.position=[1,3]"]
    measure_skills(__doc__, "crane_skills", "experiment=skills", *crane)
