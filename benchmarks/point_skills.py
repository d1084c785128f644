"""How soon the point mass has skills in every direction."""

from benchmarks.measuring import measure_skills

if __name__ == "__main__":
    measure_skills(__doc__, "point_skills", "experiment=point_skills")
