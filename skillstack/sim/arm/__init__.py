"""An arm on a table, from its MJCF or URDF."""
