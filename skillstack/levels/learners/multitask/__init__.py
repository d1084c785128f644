"""SAC over several tasks, and the parts that it takes."""
