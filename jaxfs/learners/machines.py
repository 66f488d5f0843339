"""Many two-class SVMs on rows of one matrix, solved by scikit-learn's LIBSVM.

Two things make them fast and change no solution. The kernel is computed once, by a matrix product,
where LIBSVM would compute it entry by entry for every machine. And c copies of a row with the same
class are one row with weight c.
"""

import numpy as np
import scipy.sparse as sp
from jaxtyping import Float, Int
from sklearn import config_context
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC

from jaxfs.inputs.features import Matrix

_GRAM_ROWS = 5000  # with more distinct rows, LIBSVM computes the kernel entries that it needs
_BLOCK_CELLS = 2**24


class Machines:
    """A training set, ready for any number of two-class problems.

    Attributes:
        rows: The distinct rows.
        places: For each of the given rows, its place in `rows`.
    """

    def __init__(self, X: Matrix, C: float, kernel: str, **parameters: float) -> None:
        self.C, self.kernel, self.parameters = C, kernel, parameters
        if isinstance(X, sp.csr_array):
            self.rows, self.places = _narrow_indices(X), np.arange(X.shape[0])
        else:
            as_bytes = X.view(f"V{X.itemsize * X.shape[1]}").ravel()
            _, first, self.places = np.unique(as_bytes, return_index=True, return_inverse=True)
            self.rows = X[first]
        self._gram = (
            self._kernel(self.rows, self.rows) if self.rows.shape[0] <= _GRAM_ROWS else None
        )

    def fit(
        self, positive: Int[np.ndarray, " p"], negative: Int[np.ndarray, " n"]
    ) -> tuple[Float[np.ndarray, " rows"], float]:
        """The a and b of the margin Σ aᵢ·K(rowᵢ, x) + b. A lone class gets the constant ±1."""
        n = self.rows.shape[0]
        if len(positive) == 0 or len(negative) == 0:
            return np.zeros(n), float(np.sign(len(positive) - len(negative)))
        counts = np.array(
            [np.bincount(self.places[side], minlength=n) for side in (negative, positive)]
        )
        members, signs = np.nonzero(counts.T)
        if self._gram is None:
            model, inputs = SVC(C=self.C, kernel=self.kernel, **self.parameters), self.rows[members]
        else:
            is_all = np.array_equal(members, np.arange(n))
            inputs = self._gram if is_all else self._gram[members].take(members, axis=1)
            model = SVC(C=self.C, kernel="precomputed")
        with config_context(assume_finite=True, skip_parameter_validation=True):
            model.set_params(random_state=0).fit(inputs, signs, counts[signs, members])
        duals = model.dual_coef_.toarray() if sp.issparse(model.dual_coef_) else model.dual_coef_
        return np.bincount(members[model.support_], duals[0], n), float(model.intercept_[0])

    def margins(self, duals: Float[np.ndarray, "rows c"], X: Matrix | None = None) -> np.ndarray:
        """Σ aᵢ·K(rowᵢ, x) for each column a, and each x in X, or in the training set."""
        if X is None:
            on_rows = self.margins(duals, self.rows) if self._gram is None else self._gram @ duals
            return on_rows[self.places]
        step = max(1, _BLOCK_CELLS // self.rows.shape[0])
        blocks = (X[start : start + step] for start in range(0, X.shape[0], step))
        return np.vstack([self._kernel(block, self.rows) @ duals for block in blocks])

    def finish(self) -> None:
        """Let go of the kernel matrix, which prediction does not need."""
        self._gram = None

    def _kernel(self, A: Matrix, B: Matrix) -> np.ndarray:
        return np.ascontiguousarray(pairwise_kernels(A, B, self.kernel, **self.parameters))


def _narrow_indices(X: sp.csr_array) -> sp.csr_array:
    """LIBSVM takes only 32-bit indices."""
    return sp.csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)
