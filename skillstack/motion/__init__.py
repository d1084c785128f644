"""From motion-capture files to states of a simulated body."""
