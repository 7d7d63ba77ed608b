"""The potential of many point masses, by a particle mesh with a near field."""
