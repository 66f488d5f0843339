"""One module for each area. Each lists its jobs in `JOBS`, and imports jaxfs inside functions."""
