"""Control: the command ladder, the cascade, the network, paths and the drivers."""
