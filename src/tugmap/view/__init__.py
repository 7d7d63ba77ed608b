"""The live view: the widget that shows a ViewModel, and `watch` and `compare`, which open one."""
