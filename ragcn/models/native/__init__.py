"""RA-GCN behind the one interface."""
