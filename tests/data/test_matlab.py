import io
import subprocess
import sys

import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from ragcn import RagcnError
from ragcn.data.formats.matlab import read_variable

VALUES = np.arange(120.0).reshape(20, 3, 2)
TYPE_OF_THE_VALUES = 192  # its place in an uncompressed file that starts with `d_skel`


def saved(compressed):
    stream = io.BytesIO()
    scipy.io.savemat(stream, {"d_skel": VALUES, "other": "text"}, do_compression=compressed)
    return stream.getvalue()


def damaged():
    content = bytearray(saved(False))
    content[TYPE_OF_THE_VALUES] = 0xFF
    return bytes(content)


@pytest.mark.parametrize("compressed", [False, True])
def test_it_reads_what_scipy_writes(compressed):
    assert_array_equal(read_variable(saved(compressed), "d_skel"), VALUES)


def test_one_damaged_byte_is_an_error():
    with pytest.raises(RagcnError, match="damaged"):
        read_variable(damaged(), "d_skel")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems show a dialog for a crash")
def test_the_same_byte_kills_a_process_that_uses_scipy(tmp_path):
    """This is the reason for having a reader of our own."""
    code = "import io, sys, scipy.io; scipy.io.loadmat(io.BytesIO(sys.stdin.buffer.read()))"
    result = subprocess.run([sys.executable, "-c", code], input=damaged(), cwd=tmp_path, capture_output=True)
    if result.returncode in (0, 1):
        pytest.skip("this scipy survives, so loadmat may now be able to replace read_variable")
    assert result.returncode < 0  # the number of the signal
