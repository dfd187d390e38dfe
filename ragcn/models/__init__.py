"""The one interface to a model, the kinds of model behind it, and their files."""
