"""What a view shows, with no widget in it. The live view, the saved picture and every export read it from here."""
