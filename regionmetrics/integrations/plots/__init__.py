"""Pictures of results, drawn with matplotlib. `plot_gallery` returns its Figure, and the others their Axes."""

from regionmetrics.integrations.plots.gallery import plot_gallery
from regionmetrics.integrations.plots.groups import plot_groups
from regionmetrics.integrations.plots.item import plot_item
from regionmetrics.integrations.plots.steps import plot_steps
from regionmetrics.integrations.plots.thresholds import plot_thresholds

__all__ = ["plot_gallery", "plot_groups", "plot_item", "plot_steps", "plot_thresholds"]
