"""Starts `teamgraph serve` from a process that has done its imports, which are most of what a start costs.

Each service is still a process of its own, with its own settings. The local stack's tests start theirs as a user does.
"""

import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading

from teamgraph_cli.main import main

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.support.preloaded"])
# An exit status can be read only once, and starting a process reads those of all the others.
_reading_statuses = threading.Lock()


class Forked:
    """The command with these arguments, and as much of `subprocess.Popen` as the tests use."""

    def __init__(self, arguments, environment, folder, log):
        self._process = _context.Process(target=_run, args=(arguments, environment, folder, log))
        with _reading_statuses:
            self._process.start()
        self.pid = self._process.pid

    def poll(self):
        with _reading_statuses:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self):
        while self.poll() is None:
            multiprocessing.connection.wait([self._process.sentinel])
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _run(arguments, environment, folder, log):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    with log.open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    sys.argv = ["teamgraph", *arguments]
    main()
