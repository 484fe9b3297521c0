"""One driver for each generation of the Nacos API, and finding out which a server speaks."""
