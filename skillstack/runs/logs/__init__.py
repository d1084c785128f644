"""The progress bar, TensorBoard and other loggers."""
