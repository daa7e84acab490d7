"""Thin adapters for harnesses and notebooks. None is imported by `import regionmetrics`."""
