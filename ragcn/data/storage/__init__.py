"""Where data is found, downloaded to and cached."""
