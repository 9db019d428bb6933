"""Looking a store over: what it holds, and whether it is sound."""
