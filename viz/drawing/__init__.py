"""What every picture of a skeleton is made of."""
