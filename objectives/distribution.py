"""Selection for label distributions: Kullback–Leibler divergence from a softmax, with ℓ2,1.

The graph term asks similar rows for similar logits.
"""

import jaxfs

objective = jaxfs.Objective(
    loss=jaxfs.kl_loss,
    rows=jaxfs.Term(jaxfs.row_graph, alpha=0.01),
    sparsity=jaxfs.L21(gamma=0.1, relative=True),
)
