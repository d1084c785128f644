"""How far the Ant's skills go when nobody picks the entries that they should vary."""

from benchmarks.measuring import measure_skills

if __name__ == "__main__":
    measure_skills(__doc__, "ant_latent_skills", "experiment=ant_latent_skills")
