import jax
import numpy as np
import pytest

from jaxfs.kernels.draws import uniform


@pytest.mark.parametrize("shape", [(), (5,), (7, 3)])
def test_a_flat_draw_gives_the_numbers_of_a_shaped_one(shape):
    key = jax.random.key(3)
    np.testing.assert_array_equal(uniform(key, shape, np.float32), jax.random.uniform(key, shape))
