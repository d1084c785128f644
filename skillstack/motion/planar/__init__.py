"""Motion in a plane, for a body that cannot turn: from BVH files to its joint angles."""
