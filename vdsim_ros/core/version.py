"""The version, which package.xml must have too."""

__version__ = "0.3.0"
