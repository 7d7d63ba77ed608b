"""One file a method: its affinities, forces, updater and schedule."""
