"""The state, the loop and the updaters."""
