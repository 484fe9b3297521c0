"""What Nacos and the record hold. Pure."""
