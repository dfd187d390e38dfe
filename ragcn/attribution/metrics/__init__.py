"""Measures of how far an attribution method can be trusted."""
