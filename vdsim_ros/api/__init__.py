"""The Python interface: sessions and the direct plant."""
