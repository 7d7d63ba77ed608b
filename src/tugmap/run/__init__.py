"""A Run: preparation, the background clock, commands and history."""
