"""Records: nothing is lost, and reports say what is in them."""
import contextlib
import csv
import json
import os
import pty
import resource
import signal
import sqlite3
import subprocess
import sys
import xml.etree.ElementTree as ElementTree

import faults
import harness
from faults import words
from records import query


class Reports(faults.Test):
    def setUp(self):
        super().setUp()
        self.fuzzer = self.build(words("ABRT", filler=20))
        self.report = self.fuzz(self.fuzzer, *self.supervised(), "--late", "0", "--output", "run.jsonl")
        self.record = self.report["record"]

    def test_traffic_is_kept_for_failures_and_the_cases_before(self):
        def kept(record):
            return [number for (number,) in query(record, "SELECT DISTINCT test_case_index FROM steps ORDER BY 1")]

        self.assertEqual(kept(self.record), list(range(11, 22)))
        for passes, wanted in (("0", [21]), ("2", [19, 20, 21]), ("all", list(range(1, 42)))):
            self.assertEqual(kept(self.fuzz(self.fuzzer, *self.supervised(), "--late", "0", "--record-passes", passes)["record"]), wanted)

    def test_boofuzzs_tables_are_there_as_views(self):
        self.assertEqual(query(self.record, "SELECT name, number FROM cases ORDER BY number"), [(case["case_id"], case["index"]) for case in self.fuzzer.generate("--stages", "fields")[0]])
        self.assertRegex(query(self.record, "SELECT timestamp FROM cases")[0][0], r"^\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3}\]$")
        self.assertEqual(query(self.record, "SELECT test_case_index, type, data, is_truncated FROM steps WHERE test_case_index >= 20 AND type != 'info' AND description IS NOT NULL"),
                         [(20, "send", b"w19\n", 0), (20, "receive", b"OK\n", 0), (21, "send", b"ABRT\n", 0), (21, "fail", b"", 0)])

    def test_json_lines_report_and_replay_the_same(self):
        from_lines = self.fuzzer.report("run.jsonl")
        self.assertEqual([from_lines[key] for key in ("cases", "outcomes", "findings", "run")], [self.report[key] for key in ("cases", "outcomes", "findings", "run")])
        self.assertIn("say:[say.word:20]  crash", self.fuzzer("replay", "run.jsonl", "--id", 21, *self.supervised(), status=1).stdout)

    def test_a_torn_last_line(self):
        lines = (self.folder / "run.jsonl").read_bytes().splitlines(keepends=True)
        self.write("torn.jsonl", b"".join(lines[:6]) + lines[6][:30])
        done = self.fuzzer("report", "torn.jsonl", "--json", status=2)
        self.assertEqual(json.loads(done.stdout)["cases"], 5)
        self.assertIn("torn.jsonl:7: this line is cut short", done.stderr)
        self.take("seen")
        self.fuzzer("replay", "torn.jsonl", "--id", 1, *self.supervised(), status=2, env=self.environment)
        self.assertEqual(self.take("seen"), [])

    def test_a_case_without_traffic_is_rendered_again(self):
        self.take("seen")
        done = self.fuzzer("replay", self.record, "--id", "say:[say.word:2]", *self.supervised(), env=self.environment)
        self.assertIn("rendered from the definition", done.stderr)
        self.assertIn("w2", self.take("seen"))
        self.assertIn("no case", self.fuzzer("replay", self.record, "--id", 999, *self.supervised(), status=2).stderr)

    def test_a_records_command_is_never_run_unasked(self):
        self.assertIn(f"the run had --target-cmd '{faults.SERVER}", self.fuzzer("replay", self.record, "--id", 21, status=2).stderr)

    def test_exports(self):
        self.fuzzer("report", self.record, "--junit", "junit.xml", "--csv-out", "cases.csv", "--export", "out", status=1)
        suite = ElementTree.parse(self.folder / "junit.xml").find("testsuite")
        self.assertEqual((suite.get("failures"), [failure.get("message") for failure in suite.iter("failure")]), ("1", ["SIGABRT in failed_assertion"]))
        with open(self.folder / "cases.csv", newline="") as file:
            rows = list(csv.DictReader(file))
        self.assertEqual((len(rows), rows[20]["case_id"], rows[20]["outcome"], rows[20]["sent_hex"]), (41, "say:[say.word:20]", "crash", "0x" + b"ABRT\n".hex()))
        folder = self.folder / "out/finding-1"
        self.assertEqual((folder / "message-001.bin").read_bytes(), b"ABRT\n")
        self.assertIn("failed_assertion", (folder / "output.txt").read_text())
        port = harness.free_port()
        harness.call(sys.executable, "-I", "-S", folder / "reproduce.py", "127.0.0.1", port, status=2)
        with subprocess.Popen([faults.SERVER, "serial", str(port)], stderr=subprocess.DEVNULL) as server:
            self.addCleanup(server.kill)
            faults.wait_until(lambda: faults.accepts(port))
            harness.call(sys.executable, "-I", "-S", folder / "reproduce.py", "127.0.0.1", port, status=1)
            self.assertEqual(server.wait(10), -signal.SIGABRT)
        harness.call(sys.executable, folder / "reproduce.py", f"127.0.0.1:{self.serve(lambda connection: connection.recv(9) and connection.sendall(b'OK')).port}")

    def test_nothing_overwrites_a_record(self):
        before = self.record.read_bytes(), (self.folder / "run.jsonl").read_bytes()
        for arguments in (("run", "--db", self.record, *self.supervised()), ("run", "--output", "run.jsonl", *self.supervised()), ("report", self.record, "--csv-out", self.record),
                          ("report", self.record, "--junit", "run.jsonl")):
            self.assertIn("never overwritten", self.fuzzer(*arguments, status=2).stderr)
        self.assertEqual((self.record.read_bytes(), (self.folder / "run.jsonl").read_bytes()), before)

    def test_what_is_no_record_is_named_as_such(self):
        with contextlib.closing(sqlite3.connect(self.record)) as database:
            database.execute("PRAGMA user_version = 99")
        with contextlib.closing(sqlite3.connect(self.folder / "other.db")) as database:
            database.execute("CREATE TABLE t (a)")
        for name, says in ((self.record, "format 99"), ("other.db", "not a bfz record"), (self.write("text", "hello\n"), "not a record"), (self.write("empty", ""), "empty"),
                           ("absent", "No such file"), (self.write("broken.db", "SQLite format 3\0" + "x" * 999), "not a database")):
            self.assertIn(says, self.fuzzer("report", name, status=2).stderr)

    def test_boofuzzs_own_database(self):
        with contextlib.closing(sqlite3.connect(self.folder / "boofuzz.db")) as database, database:
            database.execute("CREATE TABLE cases (name text, number integer, timestamp TEXT)")
            database.execute("CREATE TABLE steps (test_case_index integer, type text, description text, data blob, timestamp TEXT, is_truncated BOOLEAN)")
            stamp = "[2026-03-04 05:06:07,089]"
            database.executemany("INSERT INTO cases VALUES (?, ?, ?)", [('=cmd|"100%s":[a.b:0]', 1, stamp), ("r:[r.f:1]", 2, stamp), ("r:[r.f:2]", 3, stamp)])
            database.executemany("INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?)", [(number, kind, text, data, stamp, cut) for number, kind, text, data, cut in (
                (1, "send", "", b"w", True), (2, "send", "", b"hello\n", False), (2, "receive", "", b"OK\n", False), (2, "send", "", b"SEGV\n", False), (2, "fail", "It died.", b"", False))])
        report = self.fuzzer.report("boofuzz.db")
        self.assertEqual((report["outcomes"], [(finding["signature"], faults.sent(finding)) for finding in report["findings"]]), ({"ok": 2, "crash": 1}, [("It died.", [b"hello\n", b"SEGV\n"])]))
        self.assertIn("null_write", self.fuzzer("replay", "boofuzz.db", "--id", "r:[r.f:1]", *self.supervised(), status=1).stdout)
        self.assertIn("does not have this case's traffic", self.fuzzer("replay", "boofuzz.db", "--id", 1, *self.supervised(), status=2).stderr)
        row = next(csv.DictReader(self.fuzzer("report", "boofuzz.db", "--csv-out", "-", status=1).stdout.splitlines()))
        self.assertEqual((row["case_id"], row["time"]), ("'=cmd|\"100%s\":[a.b:0]", "2026-03-04T05:06:07.089Z"))


class LosingNothing(faults.Test):
    DEFINITION = 'reply until "\\n"; request say { simple word = "hi" [values = "SEGV"]; u16 n [format = decimal, max_num = 3000, full_range]; u8 m [format = decimal]; "\\n"; }'

    def test_resuming_records_each_case_once(self):
        fuzzer = self.build(self.DEFINITION)
        choice = ("--stages", "fields,structure", "--shard", "0/2", "--skip", "say.m")
        wanted = sorted(case["index"] for case in fuzzer.generate(*choice)[0])
        for ending, status in ((signal.SIGKILL, -9), (signal.SIGINT, 130)):
            with self.subTest(ending=ending):
                record, lines = fuzzer.new_record(), f"{ending}.jsonl"
                with subprocess.Popen([fuzzer.path, "run", "--db", record, "--output", lines, *choice, *self.supervised(), "--rate", "300", "--jobs", "4", "--no-web"], cwd=self.folder,
                                      stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
                    self.addCleanup(run.kill)
                    self.assertTrue(any(b"SIGSEGV" in line for line in run.stderr))
                    self.assertIn("another run is writing", fuzzer("run", "--resume", record, *self.supervised(), status=2).stderr)
                    faults.wait_until(lambda: fuzzer.report(record)["cases"] > 30)
                    run.send_signal(ending)
                    self.assertEqual(run.wait(20), status)
                report = fuzzer.report(record)
                self.assertLess(report["cases"], len(wanted))
                self.assertEqual([finding["confirmed"] for finding in report["findings"]], [True])
                self.assertIn("choice of cases", fuzzer("run", "--resume", record, "--shard", "1/2", *self.supervised(), status=2).stderr)
                fuzzer("run", "--resume", record, "--output", lines, *self.supervised(), "--without", "rate", "--late", "0", "--no-web", status=1)
                self.assertEqual([number for (number,) in query(record, "SELECT number FROM cases ORDER BY 1")], wanted)
                for report in (fuzzer.report(record), fuzzer.report(lines)):
                    self.assertEqual((report["cases"], report["run"]["state"], [finding["count"] for finding in report["findings"]]), (len(wanted), "exhausted", [1]))
        other = self.build(self.DEFINITION.replace("3000", "3001"))
        self.assertIn("another definition", other("run", "--resume", record, *self.supervised(), status=2).stderr)
        self.build("# Only a comment is new.\n" + self.DEFINITION)("run", "--resume", record, *self.supervised(), "--late", "0", "--no-web", status=1)

    def test_a_kill_during_triage_keeps_the_finding(self):
        fuzzer = self.build(words("SEGV", filler=2))
        record = fuzzer.new_record()
        command = f"if mkdir started; then exec {faults.SERVER} serial {{port}}; fi; mkdir restarted; sleep 60"
        with subprocess.Popen([fuzzer.path, "run", "--db", record, "--target-cmd", command, "--no-web"], cwd=self.folder, stderr=subprocess.DEVNULL) as run:
            self.addCleanup(run.kill)
            faults.wait_until((self.folder / "restarted").exists)
            run.kill()
        (finding,) = fuzzer.report(record)["findings"]
        self.assertEqual((finding["signature"], finding["confirmed"], faults.sent(finding)), ("SIGSEGV in null_write", False, [b"SEGV\n"]))

    def test_a_write_that_fails_ends_the_run_with_its_findings(self):
        fuzzer = self.build(self.DEFINITION)
        for limit in (150_000, 400_000):
            record = fuzzer.new_record()
            done = fuzzer("run", "--db", record, *self.supervised(), "--record-passes", "all", "--duration", "60s", "--no-web", status=2,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
            self.assertIn("error: the record", done.stderr)
            self.assertEqual([finding["signature"] for finding in fuzzer.report(record)["findings"]], ["SIGSEGV in null_write"])

    def test_a_full_disk(self):
        fuzzer = self.build(self.DEFINITION)
        (self.folder / "small").mkdir()
        inside = ("unshare", "--user", "--map-root-user", "--mount", "sh", "-c")
        if harness.call(*inside, "mount -t tmpfs none small", status=None, cwd=self.folder).returncode != 0:
            self.skipTest("a small file system cannot be mounted here")
        done = harness.call(*inside, f"""mount -t tmpfs -o size=2m none small
            {fuzzer.path} run --db small/run.db --target-cmd '{faults.SERVER} serial {{port}}' --record-passes all --duration 100s --no-web >&2
            echo $?; {fuzzer.path} report small/run.db --json""", status=1, cwd=self.folder)
        status, report = done.stdout.splitlines()
        self.assertIn("disk is full", done.stderr)
        self.assertEqual((status, [finding["confirmed"] for finding in json.loads(report)["findings"]]), ("2", [True]))


class Progress(faults.Test):
    def test_a_terminal_gets_a_live_line_and_a_pipe_plain_ones(self):
        fuzzer = self.build(words())
        arguments = ("run", *self.supervised(), "--rate", "100", "--stages", "fields", "--late", "0", "--no-web")
        ours, theirs = pty.openpty()
        with subprocess.Popen([fuzzer.path, *arguments], cwd=self.folder, stdout=theirs, stderr=theirs):
            os.close(theirs)
            shown = b""
            with contextlib.suppress(OSError):
                while chunk := os.read(ours, 4096):
                    shown += chunk
        os.close(ours)
        self.assertRegex(shown, rb"\r\d+ cases, \d+/s, \d+ms left, 0 findings\x1b\[K")
        self.assertNotRegex(fuzzer(*arguments).stderr, "[\r\x1b]")
        self.assertEqual(len(list(self.folder.glob("bfz-results/run-*Z*.db"))), 2)


harness.main()
