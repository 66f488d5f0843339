"""The `jaxfs` command."""
