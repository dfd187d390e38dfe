"""The shared vocabulary: clips, skeletons, settings, errors and files."""
