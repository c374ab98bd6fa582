"""Apart from the package, whose API the stages must not import."""

__version__ = "0.3.0"
