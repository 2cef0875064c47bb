"""The benchmarks of `parallel for` and `reduce`, and their peers."""
