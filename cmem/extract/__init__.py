"""From messages to facts and vectors."""
