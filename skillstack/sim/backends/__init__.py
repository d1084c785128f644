"""What steps a scene: MuJoCo for one copy or on the CPU's threads, and MuJoCo Warp."""
