"""A live conversation: what to send the model, and what to do with its reply."""
