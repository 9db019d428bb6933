"""The remote model, which runs only when asked for."""
