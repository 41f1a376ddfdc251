"""The `vdsim` command. Its modules import the rest late, so that `--help` is quick."""
