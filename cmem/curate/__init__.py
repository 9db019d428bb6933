"""Looking at what is known of a user, and correcting it."""
