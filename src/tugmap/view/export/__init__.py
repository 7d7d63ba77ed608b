"""Files made from a view with no browser: figures, clips and pages."""
