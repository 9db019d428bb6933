"""The dumps of other memory systems."""
