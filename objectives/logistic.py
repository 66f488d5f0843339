"""RMLFS with a logistic loss, which treats each label as a probability and not as a number."""

import jaxfs

objective = jaxfs.rmlfs_objective(alpha=0.01, beta=0.01).replace(loss=jaxfs.logistic_loss)
