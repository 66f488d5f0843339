"""Linear algebra that the solvers share. Nothing here knows of objectives or problems."""
