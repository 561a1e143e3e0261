"""`run`, with recording on, against a bare socket loop. Each figure is the median of rounds that alternate the two,
and ours is timed from the start of the command to its end. A second row leaves out the waits that end a run."""
import harness
import tools

ROUNDS = 5
SECONDS_A_ROUND = 1.5


def run(fuzzer, url, jobs, cases):
    record = fuzzer.new_record()
    seconds, megabytes = tools.timed(fuzzer.path, "run", "--target", url, "--jobs", jobs, "--limit", cases, "--db", record, "--web-port", 0)
    report = fuzzer.report(record)
    assert report["cases"] == cases, report
    return cases / seconds, megabytes, report, record


def floor(mode, port, jobs, cases):
    return float(harness.call(tools.PROGRAMS / "floor_client", mode, port, jobs, cases).stdout)


def compare(report, name, fuzzer, mode, jobs, least, delay_ms=0):
    with tools.null_server(mode, delay_ms) as port:
        cases = int(floor(mode, port, jobs, 5000) * SECONDS_A_ROUND)
        pairs, sending_pairs = [], []
        for _ in range(ROUNDS):
            rate, _, counts, record = run(fuzzer, f"{'udp' if mode == 'udp' else 'tcp'}://127.0.0.1:{port}", jobs, cases)
            assert counts["outcomes"]["ok"] > 0.99 * cases, counts
            pairs.append((rate, floor(mode, port, jobs, cases)))
            sending_pairs.append((tools.sending_rate(record), pairs[-1][1]))
    rate, ratio = tools.middle(pairs)
    report(name, rate, "cases/s", ratio, least)
    rate, ratio = tools.middle(sending_pairs)
    report("  while sending", rate, "cases/s", ratio)


def a_million(report, fuzzer):
    with tools.null_server("tcp") as port:
        rate, megabytes, counts, record = run(fuzzer, f"127.0.0.1:{port}", 32, 1_000_000)
    report("A million TCP cases in a row", rate, "cases/s", None)
    # The one message that is empty gets no answer.
    report("  of them not ok, and findings", counts["cases"] - counts["outcomes"]["ok"] + len(counts["findings"]), "cases", None, most=1)
    report("  peak memory", megabytes, "MB", None, most=32)
    report("  record", record.stat().st_size / counts["cases"], "bytes a case", None, most=100)


def two_instances(report):
    command = f"{harness.BUILD / 'tests' / 'faulty_server'} serial {{port}}"
    with tools.built(tools.HERE / "busy.bfz") as fuzzer:
        def rate(instances):
            return 2000 / tools.timed(fuzzer.path, "run", "--target-cmd", command, "--instances", instances, "--limit", 2000, "--late", 0, "--no-web", "--db", fuzzer.new_record())[0]

        measured, ratio = tools.middle([(rate(2), rate(1)) for _ in range(3)])
    report("Two instances of a CPU-bound target, against one", measured, "cases/s", ratio, 1.7)


def measure(report):
    with tools.built(tools.HERE / "frame.bfz") as fuzzer:
        compare(report, "TCP, 1 in flight, against the floor", fuzzer, "tcp", 1, 0.8)
        compare(report, "TCP, 32 in flight, against the floor", fuzzer, "tcp", 32, 0.8)
        compare(report, "TCP, 64 in flight, 5 ms answers, against the floor", fuzzer, "tcp", 64, 0.8, delay_ms=5)
        compare(report, "UDP, 32 in flight, against the floor", fuzzer, "udp", 32, 0.6)
        a_million(report, fuzzer)
    with tools.built(tools.HERE / "dialogue.bfz") as fuzzer:
        compare(report, "Three steps with a token, 1 in flight, against the floor", fuzzer, "dialogue", 1, 0.7)
        compare(report, "Three steps with a token, 32 in flight, against the floor", fuzzer, "dialogue", 32, 0.7)
    two_instances(report)
