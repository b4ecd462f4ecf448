import random

import pytest

from teamgraph_hook.guard.shell.reader import read_command


def test_no_text_breaks_the_reader(tmp_path):
    pieces = [*"'\"`$(){}[]<>|&;#\\\n\0*~= é\udc80", "<<", "$(", "${", "((", "rm ", "cd ", "git ", "mv ", "-"]
    pieces += ["if ", "then ", "fi", "for ", "do ", "done", "case ", "in ", "x", "bash -c ", "tar ", "$'\\"]
    for seed in range(5000):
        chance = random.Random(seed)
        command = "".join(chance.choices(pieces, k=chance.randrange(1, 14)))
        assert all("\0" not in request.path for request in read_command(command, str(tmp_path))), repr(command)


@pytest.mark.parametrize("command", ["$(" * 5000, "echo 'unclosed", "f() { f; f; }; f", "rm " + "{a,b}" * 40])
def test_what_cannot_be_followed_may_change_anything(command, tmp_path):
    assert read_command(command, str(tmp_path))[-1].scope == "somewhere"
