"""From turns to stored messages: checked, masked, put in order, given an identity, and written in batches."""
