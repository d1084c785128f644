"""Skill-level world models: what holding a skill does, for the planners above it."""
