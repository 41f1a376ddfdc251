"""Users' files: text, YAML and tables on the way in, and outputs on the way out."""
