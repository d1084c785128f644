"""The point mass's skills from pixels alone."""

from benchmarks.measuring import measure_skills

if __name__ == "__main__":
    measure_skills(__doc__, "pixel_skills", "experiment=pixel_skills")
