"""Virtual time: every process of a run on one clock, which moves only when all of them wait."""
