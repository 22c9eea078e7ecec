"""One module for each format. Its `draw(report, warn)` lays the view model out, and adds no wording."""
