"""The figures of benchmarks.ant_skills, for DADS on SAC."""

from benchmarks.measuring import measure_skills

if __name__ == "__main__":
    measure_skills(__doc__, "skills_sac", "experiment=skills_sac")
