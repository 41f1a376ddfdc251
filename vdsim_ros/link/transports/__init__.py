"""What carries a link's bytes: a serial port, a pseudo-terminal or memory."""
