"""The notebook widget: a list of panels, each showing a Run."""
