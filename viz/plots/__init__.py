"""Print figures. Each function returns a matplotlib figure, and neither shows nor saves it."""
