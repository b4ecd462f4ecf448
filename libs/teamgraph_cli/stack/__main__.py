"""The supervisor without a terminal, as `up --detach` and returning clients start it."""

import contextlib
import os

from teamgraph_cli.stack.supervisor import AlreadyRunning, Supervisor

with contextlib.suppress(AlreadyRunning):
    Supervisor(os.environ["TEAMGRAPH_URL"]).run()
