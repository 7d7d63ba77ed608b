"""Files made from a ViewModel, with no widget and no browser: figures, videos and HTML pages."""
