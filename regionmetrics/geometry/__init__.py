"""Boxes, coordinate frames, masks and polygons."""
