"""Findings over many clips: embed, study, audit and scan."""
