"""The benchmarks of teams, and their peers."""
