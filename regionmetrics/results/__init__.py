"""Results: their metrics, intervals, comparison and display."""
