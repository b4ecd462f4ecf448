import os
import subprocess

import pytest

from teamgraph_core.local.processes import describe, from_ps


@pytest.mark.parametrize("look", [describe, from_ps])
def test_a_process_is_described_until_it_dies_even_if_nobody_has_reaped_it(look):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        seen = look(child.pid)
        assert (seen.parent, seen.name, seen.key) == (os.getpid(), "cat", look(child.pid).key)
        child.kill()
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        assert look(child.pid) is None
