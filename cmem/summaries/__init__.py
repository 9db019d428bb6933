"""Sessions and weeks, condensed."""
