"""One file a force. A force adds to a range of rows and writes no others."""
