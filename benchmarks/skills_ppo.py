"""The figures of benchmarks.ant_skills, for DADS on PPO."""

from benchmarks.measuring import measure_skills

if __name__ == "__main__":
    measure_skills(__doc__, "skills_ppo", "experiment=skills_ppo")
