"""From observations to what holds now."""
