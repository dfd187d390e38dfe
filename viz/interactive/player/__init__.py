"""The canvas player: the same JavaScript in a notebook widget and in a page of its own."""
