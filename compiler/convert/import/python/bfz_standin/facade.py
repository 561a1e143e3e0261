"""Serves `boofuzz` and every module below it, all with the same contents."""

from __future__ import annotations

import binascii
import importlib.abc
import importlib.machinery
import socket
import sys
import types
from typing import Any

from . import primitives, sessions, static_api
from .recording import RECORDING

INERT = """BaseMonitor CallbackMonitor Client CountRepeater EventHook External FuzzLogger FuzzLoggerCsv FuzzLoggerCurses
FuzzLoggerDb FuzzLoggerText IFuzzLogger IFuzzLoggerBackend ISerialLike NetworkMonitor ProtocolSession Repeater
TimeRepeater""".split()
ERRORS = "BoofuzzError BoofuzzFailure MustImplementException SizerNotUtilizedError".split()
SUBMODULES = "blocks connections constants exception helpers legos monitors pedrpc primitives sessions utils".split()


def main_helper(click_command: Any = None) -> None:
    """Runs the script's click command with the script's arguments. Where to send is the fuzzer's --target."""
    session = sessions.Session()
    if click_command:
        click_command.main(sys.argv[1:], standalone_mode=False, obj=types.SimpleNamespace(session=session))
    session.fuzz()


def _contents() -> dict[str, Any]:
    contents: dict[str, Any] = {name: type(name, (sessions.Inert,), {"__module__": __name__}) for name in INERT}
    contents.update({name: type(name, (Exception,), {}) for name in ERRORS})
    for module in (primitives, sessions):
        contents.update({k: v for k, v in vars(module).items() if getattr(v, "__module__", None) == module.__name__})
    contents.update({name: value for name, value in vars(static_api).items() if name.startswith("s_")})
    contents.update(
        BIG_ENDIAN=primitives.BIG_ENDIAN,
        LITTLE_ENDIAN=primitives.LITTLE_ENDIAN,
        DEFAULT_PROCMON_PORT=26002,
        REQUESTS=RECORDING.named,
        BaseSocketConnection=sessions.ITargetConnection,
        ProcessMonitorLocal=sessions.ProcessMonitor,
        main_helper=main_helper,
    )
    return {name: value for name, value in contents.items() if name not in ("Edge", "Inert", "_address")}


class Facade(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self) -> None:
        self.contents = _contents()

    def find_spec(self, fullname: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        is_ours = fullname.partition(".")[0] == "boofuzz"
        return importlib.machinery.ModuleSpec(fullname, self, is_package=True) if is_ours else None

    def exec_module(self, module: types.ModuleType) -> None:
        def missing(name: str) -> Any:
            if name == "CURRENT":
                return RECORDING.current
            raise AttributeError(f"bfzc's stand-in for boofuzz has no '{name}'")

        vars(module).update(self.contents, crc32=binascii.crc32, ip_str_to_bytes=socket.inet_aton, __getattr__=missing)
        vars(module).update(dict.fromkeys(SUBMODULES, module), __all__=[*self.contents, *SUBMODULES])
