"""How far, and in how many directions, the Ant's skills go."""

from benchmarks.measuring import measure_skills

if __name__ == "__main__":
    measure_skills(__doc__, "ant_skills", "experiment=ant_skills")
