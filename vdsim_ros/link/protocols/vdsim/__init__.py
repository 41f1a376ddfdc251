"""Our own protocol, as docs/protocol.md specifies it."""
