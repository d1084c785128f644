"""What a robot observes and is rewarded for, as functions of a simulator's state."""
