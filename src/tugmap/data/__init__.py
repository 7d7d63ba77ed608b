"""Whatever users bring becomes one checked data set, and then one space to measure distances in."""
