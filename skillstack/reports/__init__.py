"""What people look at: plots and video."""
