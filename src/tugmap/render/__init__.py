"""One Scene behind every picture of a map: colours, sizes, extents, rasters and stills."""
