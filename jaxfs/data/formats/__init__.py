"""One reader for each file format. `jaxfs.data.files` chooses among them by extension."""
