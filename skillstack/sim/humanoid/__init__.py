"""A legged robot with two legs and a trunk: its limbs, and servos that suit human motion."""
