"""Terms, penalties, graphs, and each paper's objective. Pure JAX."""
