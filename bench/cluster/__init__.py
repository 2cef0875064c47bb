"""Runs on many processes and hosts."""
