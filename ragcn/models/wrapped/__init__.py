"""Other people's networks behind the one interface."""
