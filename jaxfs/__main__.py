"""`python -m jaxfs` is the `jaxfs` command."""

from jaxfs.cli import main

if __name__ == "__main__":
    main()
