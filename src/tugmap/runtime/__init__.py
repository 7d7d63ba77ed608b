"""Threads, compilation and other plumbing that every room uses."""
