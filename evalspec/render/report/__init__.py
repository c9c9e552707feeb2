"""The HTML report: one file that needs no network, from stored scorecards alone."""
