"""Many variants of one scenario: a grid, seeds, or the search for a margin."""
