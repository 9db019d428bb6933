"""Merging duplicates, rolling summaries up, expiring, cooling and, only when asked, dropping what is old."""
