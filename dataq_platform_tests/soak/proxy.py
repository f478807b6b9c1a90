"""A proxy on loopback that can fall silent. It is a process of its own, so that the soak's threads do not slow it."""

import asyncio
import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager


class Proxy:
    """`target` is a port on loopback, or the path of a Unix socket."""

    def __init__(self, target):
        command = [sys.executable, "-I", __file__, str(target)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._turn = threading.Lock()
        self.address = f"127.0.0.1:{self.ask('listen')}"

    def ask(self, *command):
        """Call a method of `_Server`."""
        with self._turn:
            print(*command, file=self._process.stdin, flush=True)
            return json.loads(self._process.stdout.readline())

    @contextmanager
    def refusing(self):
        """While the server is down, a connection is refused, as it would be with no proxy."""
        self.ask("refuse")
        try:
            yield
        finally:
            self.ask("listen")

    def close(self):
        self._process.communicate()


class _End(asyncio.Protocol):
    """One side of a connection. What it receives is `held` until it may go to the other side."""

    def __init__(self, server, other=None):
        self.server, self.other, self.held = server, other, []
        self.side = "answers" if other else "requests"

    def connection_made(self, transport):
        self.transport = transport
        self.server.ends.add(self)
        if self.other:
            self.other.other = self
            self.other.pass_on()
        else:
            self._connecting = asyncio.create_task(self.server.connect(self))

    def data_received(self, data):
        self.held.append(data)
        self.pass_on()

    def pass_on(self):
        if self.other and self.side not in self.server.silent:
            self.other.transport.write(b"".join(self.held))
            self.held.clear()
        if self.other and self.transport.is_closing() and not (self.held and self.side == "answers"):
            self.other.transport.close()
            self.server.ends.discard(self)

    def connection_lost(self, _):
        if self.side == "requests" and self.server.silent and self.other and (self.held or self.other.held):
            self.server.gave_up += 1
        self.pass_on()


class _Server:
    def __init__(self, target):
        self.target, self.port, self.ends, self.silent, self.gave_up = target, 0, set(), (), 0

    async def connect(self, client):
        loop = asyncio.get_running_loop()
        try:
            if self.target.isdigit():
                await loop.create_connection(lambda: _End(self, client), "127.0.0.1", int(self.target))
            else:
                await loop.create_unix_connection(lambda: _End(self, client), self.target)
        except OSError:
            client.transport.abort()
            self.ends.discard(client)

    async def listen(self):
        loop = asyncio.get_running_loop()
        self.listener = await loop.create_server(
            lambda: _End(self), "127.0.0.1", self.port, family=socket.AF_INET
        )
        self.port = self.listener.sockets[0].getsockname()[1]
        return self.port

    async def refuse(self):
        self.listener.close()

    async def silence(self, *sides):
        """Hold back the `requests`, the `answers` or both. Connections are still accepted, and stay open."""
        self.silent, self.gave_up = sides, 0

    async def waiting(self):
        return sum(bool(end.held) for end in self.ends)

    async def abandoned(self):
        """Return how many clients have closed a connection that hung."""
        return self.gave_up

    async def resume(self):
        self.silent = ()
        for end in list(self.ends):
            end.pass_on()

    async def cut(self):
        """End the silence as a firewall that has forgotten its connections does. What was held is lost."""
        for end in list(self.ends):
            end.held.clear()
            end.transport.abort()
        await self.resume()


async def _serve(server):
    while line := await asyncio.to_thread(sys.stdin.readline):
        name, *arguments = line.split()
        print(json.dumps(await getattr(server, name)(*arguments)), flush=True)


if __name__ == "__main__":
    asyncio.run(_serve(_Server(sys.argv[1])))
