"""A network namespace in which nothing can be reached but chosen loopback ports of the test's own servers."""

import contextlib
import fcntl
import os
import socket
import struct
import subprocess
import sys
import threading

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


class Offline:
    """`prefix` runs a command inside. Ports opened with `expose` lead to the same ports outside."""

    def __init__(self):
        self._channel, theirs = socket.socketpair()
        self._listeners = {}
        rootless = os.geteuid() != 0
        unshare = ["unshare", "--net", *(["--map-current-user", "--keep-caps"] if rootless else [])]
        with theirs:
            self._holder = subprocess.Popen([*unshare, sys.executable, "-I", __file__], stdin=theirs)
        assert self._channel.recv(1), "this machine does not allow a network namespace"
        user = ["--user", "--preserve-credentials"] if rootless else []
        self.prefix = ["nsenter", f"--target={self._holder.pid}", "--net", *user]

    def expose(self, port):
        if port not in self._listeners:
            self._channel.sendall(struct.pack("H", port))
            _, (descriptor,), _, _ = socket.recv_fds(self._channel, 1, 1)
            self._listeners[port] = socket.socket(fileno=descriptor)
            threading.Thread(target=_relay, args=[self._listeners[port], port], daemon=True).start()

    def close(self):
        for listener in self._listeners.values():
            listener.shutdown(socket.SHUT_RDWR)
            listener.close()
        self._channel.close()
        self._holder.wait()


def _relay(listener, port):
    with contextlib.suppress(OSError):
        while True:
            threading.Thread(target=_join, args=[listener.accept()[0], port], daemon=True).start()


def _join(inside, port):
    with inside, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as outside:
        back = threading.Thread(target=_copy, args=[outside, inside], daemon=True)
        back.start()
        _copy(inside, outside)
        back.join()


def _copy(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def _hold():
    """Inside the namespace: bring loopback up, and hand out listening sockets until the test hangs up."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with socket.socket() as probe:
        fcntl.ioctl(probe, SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
    with socket.socket(fileno=0) as channel:
        channel.sendall(b"!")
        while asked := channel.recv(2):
            with socket.create_server(("127.0.0.1", *struct.unpack("H", asked))) as listener:
                socket.send_fds(channel, [b"!"], [listener.fileno()])


if __name__ == "__main__":
    _hold()
