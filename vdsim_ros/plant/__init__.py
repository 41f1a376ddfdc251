"""The plant as a part: its inputs, and everything that it publishes."""
