"""The serial link: wire format, session, ports, and the emulated board."""
