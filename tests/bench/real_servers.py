"""Cases a second on real servers, reading replies, against boofuzz.

Both fuzz the same messages of a shipped definition, one field at a time, each run on a fresh server and network.
boofuzz can only have one case in flight, and its rate depends on its receive timeout, which is 5 s by default. The goal
is against 100 ms, which a busy server can keep. A second row is against 5 ms, where it hardly waits at all.
peer_messages.py says how boofuzz is tuned.
"""
import sys

import harness
import servers
import tools

ROUNDS = 3
JOBS = 8
PEER = tools.HERE / "peer_messages.py"
BENCHES = (
    ("lighttpd", servers.LIGHTTPD, "http", ("get",)),
    ("mosquitto", servers.MOSQUITTO, "mqtt", ("connect", "publish")),
    ("dnsmasq", servers.DNSMASQ, "dns", ("query",)),
)


def our_run(fuzzer, server, choice):
    """Cases a second, the percentage of the time spent in timeouts, and cases a second while sending."""
    with server.running():
        found = fuzzer.run(*choice, "--no-web")
    elapsed_ms = found["run"]["elapsed_ms"]
    return found["cases"] * 1000 / elapsed_ms, 100 * found["run"]["timeouts_ms"] / elapsed_ms, tools.sending_rate(found["record"])


def middle_run(fuzzer, server, choice):
    return sorted(our_run(fuzzer, server, choice) for _ in range(ROUNDS))[ROUNDS // 2]


def peer_rate(server, timeout_ms, messages):
    with server.running():
        count, seconds = map(float, harness.call(sys.executable, PEER, server.transport, server.port, timeout_ms, messages, timeout=300).stdout.split())
    return count / seconds


def measure_one(report, name, server, protocol, requests):
    choice = [word for request in requests for word in ("--only", request)]
    choice += "--stages", "fields", "--order", "sequential"
    with tools.built(harness.EXAMPLES / f"{protocol}.bfz") as fuzzer:
        rate, _, sending = middle_run(fuzzer, server, [*choice, "--jobs", JOBS])
        alone, waiting, _ = middle_run(fuzzer, server, choice)
        if tools.HAS_BOOFUZZ:
            if harness.call(sys.executable, PEER, "show", protocol).stdout.strip() != fuzzer.render(requests[-1]).hex():
                raise AssertionError(f"{PEER.name} and {protocol}.bfz no longer have the same '{requests[-1]}'")
            for timeout_ms, least in ((100, 10), (5, None)):
                theirs = peer_rate(server, timeout_ms, protocol)
                report(f"{name}, {JOBS} in flight, against boofuzz's {theirs:,.0f} at {timeout_ms} ms", rate, "cases/s", rate / theirs, least)
                report("  while sending", sending, "cases/s", sending / theirs)
                report("  1 in flight", alone, "cases/s", alone / theirs)
        else:
            report(f"{name}, {JOBS} in flight", rate, "cases/s", None)
            report.skip("  against boofuzz", tools.NO_BOOFUZZ)
        report("  time spent in timeouts, 1 in flight", waiting, "%", None, most=5)


def measure(report):
    for name, server, protocol, requests in BENCHES:
        try:
            server.require()
        except servers.Unavailable as reason:
            report.skip(name, str(reason))
        else:
            measure_one(report, name, server, protocol, requests)
