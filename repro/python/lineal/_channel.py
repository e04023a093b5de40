"""Requests to this program's lineal process.

A channel carries one request at a time. A thread takes an idle one or opens another, and one
that is interrupted is never used again, so no lock is held while lineal works.
"""

from __future__ import annotations

import atexit
import io
import json
import logging
import os
import shutil
import socket
import subprocess
import threading
from typing import Any, cast

from . import _binary

PROTOCOL = 1
MAX_DATA, _MAX_LINE = 16 << 20, 64 << 20
SOCKET = "LINEAL_SOCKET"

Reply = dict[str, Any]
logger = logging.getLogger("lineal")


class Error(Exception):
    """lineal could not do what was asked.

    It is no OSError, since libraries take those to mean that a file is not there.
    """


def _message(data: bytes, **request: Any) -> bytes:
    """Refuse here what would make lineal hang up, and so end the program's runs."""
    line = json.dumps({**request, "bytes": len(data)}).encode() + b"\n"
    if len(line) > _MAX_LINE or len(data) > MAX_DATA:
        raise Error(f"{len(line) + len(data)} bytes are too many for one request; write them to an output")
    return line + data


class _Channel:
    def __init__(self, reader: io.FileIO, writer: io.FileIO, process: subprocess.Popen[bytes] | None = None) -> None:
        self.reader, self.writer, self.process = io.BufferedReader(reader, 64 << 10), writer, process

    def send(self, message: bytes) -> None:
        rest = memoryview(message)
        while rest:
            rest = rest[self.writer.write(rest) :]

    def receive(self) -> tuple[Reply, bytes]:
        line = self.reader.readline()
        if not line.endswith(b"\n"):
            raise BrokenPipeError
        reply: Reply = json.loads(line)
        data = self.reader.read(reply.get("bytes", 0))
        if len(data) != reply.get("bytes", 0):
            raise BrokenPipeError
        return reply, data

    def close(self) -> None:
        """Close the files, and take none of the locks that a thread lost in a fork may hold."""
        self.writer.close()
        self.reader.raw.close()


def _spawn(address: str) -> _Channel:
    """Start lineal. Given an address, it only passes messages on."""
    name = os.environ.get("LINEAL_PROGRAM") or _binary.carried() or "lineal"
    program = shutil.which(name)
    if program is None:
        raise Error(f"the program {name} was not found; put it on PATH, or name it in LINEAL_PROGRAM")
    # In a session of its own, it does not get the Ctrl-C that is meant for Python.
    process = subprocess.Popen(
        [program, "pipe"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        env={**os.environ, SOCKET: address},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    return _Channel(cast(io.FileIO, process.stdout), cast(io.FileIO, process.stdin), process)


def _dial(address: str) -> _Channel:
    if not hasattr(socket, "AF_UNIX"):
        return _spawn(address)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.setblocking(True)
        connection.connect("\0" + address[1:] if address.startswith("@") else address)
        file = io.FileIO(connection.detach(), "r+")
    return _Channel(file, file)


class _Client:
    def __init__(self) -> None:
        self.address = os.environ.get(SOCKET, "")
        self.starting = threading.RLock()
        self.connected = False
        # lineal ends when the channel that started it is closed.
        self.first: _Channel | None = None
        self.channels: set[_Channel] = set()
        self.idle: list[_Channel] = []
        self.inherited: list[_Channel] = []
        # The cell and the turn in it. What a name means holds for one such moment.
        self.at = (0, 0)
        self.died = False
        # While a run takes in what is printed, warnings wait.
        self.holding = False
        self.warnings: list[str] = []

    def turn(self) -> None:
        self.at = (self.at[0], self.at[1] + 1)

    def connect(self) -> None:
        """Join the lineal of the run or the program that this is a part of, or else start one."""
        with self.starting:
            if self.connected:
                return
            try:
                self._greet(_dial(self.address) if self.address else _spawn(""))
            except OSError:
                try:
                    self._greet(_spawn(""))  # that one has ended, or is on another host
                except OSError as error:
                    raise Error(f"lineal did not start, or ended at once: {error}") from error

    def _greet(self, channel: _Channel) -> None:
        self.channels.add(channel)
        try:
            channel.send(_message(b"", op="hello", protocol=PROTOCOL))
            reply, _ = channel.receive()
            if "error" in reply:
                raise Error(reply["error"])
        except BaseException:
            self._drop(channel)
            raise
        self.address, self.first, self.connected = reply["address"], channel, True
        self.idle.append(channel)

    def _take(self) -> _Channel:
        if not self.connected:
            self.connect()
        try:
            return self.idle.pop()
        except IndexError:
            channel = _dial(self.address)
            self.channels.add(channel)
            return channel

    def _drop(self, channel: _Channel) -> None:
        channel.close()
        self.channels.discard(channel)
        if channel.process is not None:
            channel.process.wait()

    def call(self, op: str, data: bytes = b"", wait: bool = True, **fields: Any) -> tuple[Reply, bytes]:
        """Make one request, and raise its error. Without wait, only send it."""
        channel, address, message = None, self.address, _message(data, op=op, at=self.at, **fields)
        try:
            channel = self._take()
            address = self.address
            channel.send(message)
            if not wait:
                return {}, b""
            reply, data = channel.receive()
            done, channel = channel, None
            self.idle.append(done)
        except (BrokenPipeError, ConnectionError, FileNotFoundError) as error:
            if address == self.address:
                self.died = True
                self.close()
            raise Error("the lineal process has ended; the next call starts another") from error
        finally:
            if channel is not None and channel is not self.first:
                channel.close()
                self.channels.discard(channel)
        if "warnings" in reply:
            self.warnings += reply["warnings"]
            self.tell()
        if "error" in reply:
            raise (FileNotFoundError if reply.get("missing") else Error)(reply["error"])
        return reply, data

    def tell(self) -> None:
        if not self.holding:
            warnings, self.warnings = self.warnings, []
            for text in warnings:
                logger.warning("lineal: %s", "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text))

    def close(self) -> None:
        """Hang up, and wait until lineal has recorded what was open."""
        self.connected, self.first, self.idle = False, None, []
        for channel in list(self.channels):
            self._drop(channel)

    def forked(self) -> None:
        """Leave the parent's channels to it. The address stays, so reads count for its runs."""
        for channel in self.channels:
            channel.close()
        self.inherited += self.channels  # a Popen that is collected would warn of its process
        self.starting, self.channels, self.idle, self.warnings = threading.RLock(), set(), [], []
        self.connected, self.first, self.holding = False, None, False


client = _Client()
atexit.register(client.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=client.forked)
