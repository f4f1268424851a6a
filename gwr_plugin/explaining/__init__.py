"""The map tool that explains a place, and its dock. It is imported when its button is first pressed."""
