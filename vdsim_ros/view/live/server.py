"""Serve the live page and its WebSocket, in a thread that does nothing else.

Nothing here waits for a page. A tab gets its next frame only when it has asked for it.
"""

import asyncio
import contextlib
import json
import secrets
import threading
from collections import deque
from typing import Any

import tornado.httpserver
import tornado.netutil
import tornado.web
import tornado.websocket

from vdsim_ros.core.errors import InputError
from vdsim_ros.view.live.address import Address

_MOST_TABS, _MOST_WAITING, _LONGEST_REQUEST = 16, 200, 4096
_FAREWELL_S = 1.0
_GOING_AWAY, _BACK_SOON, _TRY_LATER = 1001, 1012, 1013  # WebSocket's codes for closing
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Tab:
    """One open page. The server's thread fills `requests`, and sets `ready` and `closed`."""

    def __init__(self, socket: "_Socket", loop: asyncio.AbstractEventLoop) -> None:
        self._socket, self._loop = socket, loop
        self.requests: deque[Any] = deque(maxlen=_MOST_WAITING)
        self.ready, self.closed = True, False

    def send(self, message: dict[str, Any]) -> None:
        text = json.dumps(message, separators=(",", ":"))
        self._loop.call_soon_threadsafe(self._socket.tell, text)


class _Guarded(tornado.web.RequestHandler):
    """Refuses a request without the token, or from another site, or under another name."""

    def initialize(self, server: "Server") -> None:
        self.server = server

    def set_default_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.set_header(name, value)

    def prepare(self) -> None:
        request, refusal = self.request, ""
        token = b"".join(request.query_arguments.get("token", ()))
        if not self.server.address.answers_to(request.host_name):
            refusal = "This page is not served under that name."
        elif request.headers.get("Origin") not in (None, f"http://{request.host}"):
            refusal = "This page takes no requests from other sites."
        elif not secrets.compare_digest(token, self.server.token.encode()):
            refusal = "Open the whole address that vdsim printed. Its token is new for each run."
        if refusal:
            self.set_status(403)
            self.set_header("Content-Type", "text/plain; charset=utf-8")
            self.finish(refusal)


class _Page(_Guarded):
    def get(self) -> None:
        self.write(self.server.page)


class _Socket(_Guarded, tornado.websocket.WebSocketHandler):
    tab: Tab | None = None

    def open(self, *_: str, **__: str) -> None:
        if len(self.server.sockets) >= _MOST_TABS:
            return self.close(_TRY_LATER, f"{_MOST_TABS} pages are open already")
        self.set_nodelay(True)
        self.tab = Tab(self, asyncio.get_running_loop())
        self.server.sockets.add(self)
        self.server.arrivals.append(self.tab)

    def on_message(self, message: str | bytes) -> None:
        if self.tab and message == "next":
            self.tab.ready = True
        elif self.tab:
            try:
                self.tab.requests.append(json.loads(message))
            except (ValueError, RecursionError):
                self.tab.requests.append(None)

    def on_close(self) -> None:
        self.server.sockets.discard(self)
        if self.tab:
            self.tab.closed = True

    def tell(self, text: str) -> None:
        with contextlib.suppress(tornado.websocket.WebSocketClosedError):
            sent = self.write_message(text)
            sent.add_done_callback(lambda done: done.cancelled() or done.exception())


class Server:
    """`arrivals` fills with each new tab. Raises InputError if the address cannot be had."""

    def __init__(self, address: Address, page: str, token: str = "") -> None:
        self.address, self.page, self.token = address, page, token or secrets.token_urlsafe(18)
        self._farewell = _GOING_AWAY
        self.arrivals: deque[Tab] = deque()
        self.sockets: set[_Socket] = set()
        try:
            listeners = tornado.netutil.bind_sockets(address.port, address.host)
        except (OSError, UnicodeError) as error:
            where, why = f"{address.host}:{address.port}", getattr(error, "strerror", error)
            raise InputError(f"the live page cannot be served at {where}: {why}") from None
        _, self.port, *_ = listeners[0].getsockname()
        self.url = f"{address.url(self.port)}?token={self.token}"
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=[self._serve(listeners)], daemon=True
        )
        self._thread.start()

    def close(self, *, back_soon: bool = False) -> None:
        """Gives the pages a moment to take what was sent last. They can be told to connect again."""
        self._farewell = _BACK_SOON if back_soon else _GOING_AWAY
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()
        self._loop.close()

    async def _serve(self, listeners: list[Any]) -> None:
        routes: Any = [("/", _Page, {"server": self}), ("/socket", _Socket, {"server": self})]
        application = tornado.web.Application(
            routes,
            log_function=lambda _: None,  # which would print the token
            websocket_max_message_size=_LONGEST_REQUEST,
        )
        server = tornado.httpserver.HTTPServer(application, max_body_size=_LONGEST_REQUEST)
        server.add_sockets(listeners)
        await self._closing.wait()
        server.stop()
        for socket in list(self.sockets):
            socket.close(self._farewell, "the run is over")
        deadline = self._loop.time() + _FAREWELL_S
        while self.sockets and self._loop.time() < deadline:
            await asyncio.sleep(0.01)
        for task in (others := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
