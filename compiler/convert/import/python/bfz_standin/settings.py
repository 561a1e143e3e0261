"""Translates what a session says besides its graph: the target, options, callbacks and monitors."""

from __future__ import annotations

import shlex
from typing import Any, Iterator

from .document import Document, Json, comment
from .recording import name_of, place_of
from .sessions import ITargetConnection, ProcessMonitor, Session, Target

# A session's option, the fuzzer's, and the unit that its value needs.
OPTIONS = {
    "index_start": ("--start", ""),
    "index_end": ("--end", ""),
    "max_depth": ("--max-depth", ""),
    "db_filename": ("--db", ""),
    "web_port": ("--web-port", ""),
    "crash_threshold_request": ("--crash-threshold-request", ""),
    "crash_threshold_element": ("--crash-threshold-element", ""),
    "restart_interval": ("--restart-interval", ""),
    "restart_threshold": ("--retries", ""),
    "restart_timeout": ("--retry-timeout", "s"),
    "fuzz_db_keep_only_n_pass_cases": ("--record-passes", ""),
}
CALLBACKS = {
    "pre_send_callbacks": "before_case",
    "post_test_case_callbacks": "after_case",
    "post_start_target_callbacks": "after_start",
    "restart_callbacks": "restart",
}
# These are dealt with in their own way, or only concern how boofuzz shows and keeps its results.
OTHERS = """name sleep_time receive_data_after_each_request receive_data_after_fuzz check_data_received_each_request
reuse_target_connection session_filename keep_web_open console_gui fuzz_loggers web_address""".split()


def _start_command(target: Target) -> str | None:
    monitors = [it for it in (*target.monitors, target.procmon) if isinstance(it, ProcessMonitor)]
    commands = [
        *(target.procmon_options or {}).get("start_commands", ()),
        *(it for m in monitors for it in m.start_commands),
    ]
    return " && ".join(it if isinstance(it, str) else shlex.join(map(str, it)) for it in commands) or None


def _command_words(session: Session) -> Iterator[Any]:
    for name, (option, unit) in OPTIONS.items():
        if session.option(name):
            yield from (option, f"{session.option(name)}{unit}")
    if session.option("web_port", 0) is None:
        yield "--no-web"
    if session.option("reuse_target_connection"):
        yield "--reuse-connection"
    if session.option("sleep_time"):
        yield from ("--sleep-between-ms", round(session.option("sleep_time") * 1000))
    if session.option("name"):
        yield from ("--id" if ":[" in session.option("name") else "--only", session.option("name"))
    command = _start_command(session.targets[0]) if session.targets else None
    if command:
        yield from ("--target-cmd", command)


def _translate_target(document: Document, target: Target, root: Json) -> None:
    connection = target.connection
    is_ours = isinstance(connection, ITargetConnection) and type(connection).__module__.startswith(__package__)
    if getattr(connection, "url", None):
        root["target"] = connection.url
    if not is_ours or "target" not in root:
        document.differs(
            root, target.made_at, f"the connection {name_of(connection)} is not carried over; use --target"
        )
    for monitor in [it for it in (*target.monitors, target.procmon, target.netmon, target.vmcontrol) if it]:
        document.differs(
            root, target.made_at, f"the monitor {name_of(monitor)} is not carried over; use --target-cmd or hooks"
        )
    if target.repeater:
        document.differs(root, target.made_at, "each message is sent once, without the target's repeater")


def translate_settings(document: Document, session: Session, root: Json) -> None:
    words = [str(it).replace("\n", " ") for it in _command_words(session)]
    if words:
        comment(root, f"The script's settings are options here:\n    bfzc run DEFINITION {shlex.join(words)}")
    if session.option("index_start") or session.option("index_end"):
        document.differs(root, session.made_at, "case numbers are not boofuzz's, so choose --start and --end anew")
    if session.targets:
        _translate_target(document, session.targets[0], root)
    for name, hook in CALLBACKS.items():
        for callback in session.option(name) or ():
            text = f"the callback {name_of(callback)} is Python, and is left out; write it in C as the hook {hook}"
            document.differs(root, place_of(callback, session.made_at), text)
    for made in (session, *session.targets):
        if type(made) not in (Session, Target):
            document.differs(root, session.made_at, f"{name_of(made)}'s own methods cannot be carried over")
    for name in ("pre_send", "post_send"):
        if name in vars(session):
            document.differs(root, place_of(vars(session)[name], session.made_at), f"session.{name} is left out")
    unknown = [it for it in session.options if it not in (*OPTIONS, *CALLBACKS, *OTHERS)]
    if unknown:
        document.differs(root, session.made_at, f"these Session options have no equal here: {', '.join(unknown)}")


def reply_of(session: Session, is_followed: bool) -> Json:
    """How to read after a request. On a stream the last reply is read even if boofuzz would not: that costs no wait."""
    connection = session.targets[0].connection if session.targets else None
    is_stream = str(getattr(connection, "url", None) or "tcp").startswith(("tcp", "tls", "unix"))
    reads_between = session.option("receive_data_after_each_request", True)
    reads_last = session.option("receive_data_after_fuzz", False) or (is_stream and reads_between)
    if not (reads_between if is_followed else reads_last):
        return {"policy": "none"}
    reply: Json = {"policy": "any"}
    timeout = getattr(connection, "recv_timeout", None)
    if isinstance(timeout, (int, float)) and timeout != ITargetConnection.recv_timeout:
        reply["timeout"] = f"{max(round(timeout * 1000), 1)}ms"
    if session.targets and session.targets[0].max_recv_bytes:
        reply["max_bytes"] = session.targets[0].max_recv_bytes
    if is_followed and session.option("check_data_received_each_request"):
        reply["expect_pattern"] = "(?s)."
    return reply
