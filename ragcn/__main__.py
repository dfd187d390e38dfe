"""`python -m ragcn`, which is how torchrun starts the command."""

from ragcn.cli import main

main()
