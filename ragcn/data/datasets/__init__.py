"""The data sets that open by name."""
