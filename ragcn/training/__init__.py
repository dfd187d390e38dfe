"""Training: augmentation, devices, the loop and run folders."""
