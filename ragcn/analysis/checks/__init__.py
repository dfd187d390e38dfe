"""The checks of an audit. Each takes a `Case` and returns a `Result`."""
