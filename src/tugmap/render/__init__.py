"""Pictures of maps: colours, geometry, rasters, labels and figures. Nothing here knows of runs or widgets."""
