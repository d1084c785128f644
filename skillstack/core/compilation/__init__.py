"""Running a whole update as one compiled function. docs/architecture.md gives the design."""
