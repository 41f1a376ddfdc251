"""Compare the plant with independent answers. `python -m validation` here writes docs/validation.md."""
