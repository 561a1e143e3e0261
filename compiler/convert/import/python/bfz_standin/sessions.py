"""Sessions, targets, connections and monitors. None of them opens anything."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

from .primitives import Request, SullyRuntimeError
from .recording import RECORDING, NotRecordable, Place, here


class Inert:
    """Stands in for what has no effect on the cases, such as a logger. Every method does nothing."""

    def __init__(self, *args: Any, **kwargs: Any):
        pass

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("_"):
            raise AttributeError(name)
        return lambda *args, **kwargs: None


class ProcessMonitor(Inert):
    start_commands: Any = ()

    def set_options(self, *args: Any, **options: Any) -> None:
        self.set_start_commands(options.get("start_commands", self.start_commands))

    def set_start_commands(self, new_start_commands: Any) -> None:
        self.start_commands = new_start_commands


class ITargetConnection:
    url: str | None = None  # None if there is no such target here
    recv_timeout = 5.0

    def __init__(self, *args: Any, **kwargs: Any):
        pass

    def open(self, *args: Any, **kwargs: Any) -> Any:
        raise NotRecordable("no connection is opened while converting; take this call out of the script")

    send = recv = open


def _address(host: Any, port: Any) -> str:
    return f"[{host}]:{port}" if ":" in str(host) else f"{host}:{port}"


class TCPSocketConnection(ITargetConnection):
    scheme = "tcp"

    def __init__(
        self, host: Any, port: Any, send_timeout: float = 5.0, recv_timeout: float = 5.0, server: bool = False
    ):
        self.host, self.port, self.recv_timeout = host, port, recv_timeout
        if host is not None:
            self.url = f"{self.scheme}{'-listen' if server else ''}://{_address(host or '0.0.0.0', port)}"


class SSLSocketConnection(TCPSocketConnection):
    scheme = "tls"

    def __init__(self, *args: Any, sslcontext: Any = None, server_hostname: Any = None, **kwargs: Any):
        super().__init__(*args[:5], **kwargs)


class UDPSocketConnection(TCPSocketConnection):
    scheme = "udp"

    def __init__(
        self,
        host: Any,
        port: Any,
        send_timeout: float = 5.0,
        recv_timeout: float = 5.0,
        server: bool = False,
        bind: Any = None,
        broadcast: bool = False,
    ):
        super().__init__(host, port, send_timeout, recv_timeout, server)
        query = ([f"bind={_address(bind[0] or '0.0.0.0', bind[1])}"] if bind else []) + ["broadcast"] * broadcast
        if query and self.url:
            self.url += "?" + "&".join(query)


class UnixSocketConnection(ITargetConnection):
    scheme = "unix"

    def __init__(self, path: Any, send_timeout: float = 5.0, recv_timeout: float = 5.0, *args: Any, **kwargs: Any):
        self.url, self.recv_timeout = f"{self.scheme}:{path}", recv_timeout


class RawL2SocketConnection(UnixSocketConnection):
    scheme = "eth"

    def __init__(self, interface: str, *args: Any, **kwargs: Any):
        super().__init__(interface, *args, **kwargs)


class RawL3SocketConnection(RawL2SocketConnection):
    scheme = "ip"


class SerialConnection(ITargetConnection):
    def __init__(self, port: Any = 0, baudrate: int = 9600, timeout: float = 5, *args: Any, **kwargs: Any):
        self.url = f"serial:{f'/dev/ttyS{port}' if isinstance(port, int) else port}?baud={baudrate}"
        self.recv_timeout = timeout


class FileConnection(ITargetConnection):
    def __init__(self, directory: Any, one_file_only: bool = False):
        self.url = f"file:{directory}"


class NETCONFConnection(ITargetConnection):
    pass


def SocketConnection(
    host: Any,
    port: Any = None,
    proto: str = "tcp",
    bind: Any = None,
    send_timeout: float = 5.0,
    recv_timeout: float = 5.0,
    **options: Any,
) -> ITargetConnection:
    server = options.get("server", False)
    if proto == "udp":
        return UDPSocketConnection(
            host, port, send_timeout, recv_timeout, server, bind, options.get("udp_broadcast", False)
        )
    if proto == "raw-l2":
        return RawL2SocketConnection(host, send_timeout, recv_timeout)
    if proto == "raw-l3":
        return RawL3SocketConnection(host, send_timeout, recv_timeout)
    if proto == "ssl":
        return SSLSocketConnection(host, port, send_timeout, recv_timeout, server)
    return TCPSocketConnection(host, port, send_timeout, recv_timeout, server)


class Target:
    def __init__(
        self,
        connection: Any,
        monitors: Any = None,
        monitor_alive: Any = None,
        max_recv_bytes: int | None = None,
        repeater: Any = None,
        procmon: Any = None,
        procmon_options: Any = None,
        **kwargs: Any,
    ):
        self.connection, self.monitors, self.repeater = connection, list(monitors or ()), repeater
        self.procmon, self.procmon_options = procmon, procmon_options
        self.max_recv_bytes = max_recv_bytes
        self.netmon, self.vmcontrol = kwargs.get("netmon"), None
        self.made_at = here()

    open = send = recv = ITargetConnection.open


class Edge(NamedTuple):
    source: Request | None  # None for the root
    destination: Request
    callback: Any
    made_at: Place


class Session:
    on_fuzz: Callable[[Session], None]  # ends the script

    def __init__(
        self,
        session_filename: Any = None,
        index_start: int | None = None,
        index_end: int | None = None,
        sleep_time: float = 0.0,
        *,
        target: Target | None = None,
        **options: Any,
    ):
        self.options = {
            "session_filename": session_filename,
            "index_start": index_start,
            "index_end": index_end,
            "sleep_time": sleep_time,
            **options,
        }
        self.targets = [target] if target else []
        self.root = None
        self.edges: list[Edge] = []
        self.made_at = here()
        self.fuzzed_at: Place | None = None
        RECORDING.sessions.append(self)

    def option(self, name: str, otherwise: Any = None) -> Any:
        """Scripts also set options as attributes."""
        return vars(self).get(name, vars(self).get("_" + name, self.options.get(name, otherwise)))

    def add_target(self, target: Target) -> None:
        self.targets.append(target)

    def add_node(self, node: Request) -> Session:
        return self

    def _request(self, named: Any) -> Request:
        found = [it for it in RECORDING.requests if it is named or (isinstance(named, str) and it.name == named)]
        if not found:
            raise SullyRuntimeError(f"{named!r} is not a request")
        return found[0]

    def connect(self, src: Any, dst: Any = None, callback: Any = None) -> Edge:
        if dst is None:
            src, dst = self.root, src
        self.edges.append(Edge(None if src is self.root else self._request(src), self._request(dst), callback, here()))
        return self.edges[-1]

    def register_post_test_case_callback(self, method: Any) -> None:
        self.options["post_test_case_callbacks"] = [*(self.option("post_test_case_callbacks") or ()), method]

    def fuzz(self, name: str | None = None, max_depth: int | None = None) -> None:
        self.options.update(name=name, max_depth=max_depth)
        self.fuzzed_at = here()
        Session.on_fuzz(self)

    fuzz_by_name = fuzz

    def fuzz_single_case(self, mutant_index: int) -> None:
        self.options.update(index_start=mutant_index, index_end=mutant_index)
        self.fuzz()

    def feature_check(self) -> None:
        pass
