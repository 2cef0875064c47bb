"""What `retry` costs."""
