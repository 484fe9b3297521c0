"""Blue/green traffic switching for services on Nacos."""

__version__ = "0.1.0"
