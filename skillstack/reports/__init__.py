"""What people look at: figures and video."""
