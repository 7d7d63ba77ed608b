"""Metrics, projections and distances."""
