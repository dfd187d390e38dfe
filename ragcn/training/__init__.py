"""Training: augmentation, the loop and run folders."""
