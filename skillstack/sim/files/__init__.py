"""Reading a robot's MJCF or URDF, whatever its kind, and keeping it as an archive."""
