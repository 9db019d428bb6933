"""Moving memory between stores, and in from other memory systems."""
