"""Neighbours, affinities and eigenmaps."""
