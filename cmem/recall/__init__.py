"""From a query to the few memories that matter."""
