"""What every other package builds on: settings, input files, values, parts and compilation."""
