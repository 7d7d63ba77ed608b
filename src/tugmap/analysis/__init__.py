"""Questions about a map, and ways out for its results."""
