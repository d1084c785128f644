"""Motion in three dimensions, for any humanoid: from files to the robot's own joint angles."""
