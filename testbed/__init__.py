"""Real Nacos servers and sample applications on loopback, for the tests, the demo and the benchmarks."""
