"""What every other package builds on: spaces, transitions, schedules, the optimiser and checks."""
