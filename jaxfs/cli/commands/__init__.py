"""One module a command. Each returns a `Report`, and is listed in `jaxfs.cli.app`."""
