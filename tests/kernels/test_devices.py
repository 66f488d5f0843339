import numpy as np
import pytest

from jaxfs.kernels.devices import to_device

CELLS = np.arange(12.0).reshape(3, 4)


@pytest.mark.parametrize("array", [CELLS, CELLS.T, CELLS[::2, 1:], CELLS[:0], CELLS > 4])
def test_an_array_reaches_the_device_as_a_copy(array, x64):
    given = array.copy(order="K")
    moved = to_device(given).block_until_ready()
    np.testing.assert_array_equal(to_device(array), array)
    np.testing.assert_array_equal(moved, array)
    assert moved.dtype == array.dtype
    assert not np.shares_memory(np.asarray(moved), given)


def test_an_array_of_objects_is_refused():
    with pytest.raises(TypeError, match="object"):
        to_device(CELLS.astype(object))
