"""`run --resume` goes on with the run's options, and drops none in silence."""
import re
import time

import harness
from records import query

DEFINITION = """
var $user = "guest" [setting];
request say { "SAY ";  const bytes who = $user;  " ";  string word = "hi";  "\\n";  reply until "\\n"; }
"""


class Resume(harness.Test):
    def setUp(self):
        super().setUp()
        self.fuzzer = self.build(DEFINITION)
        self.heard = []
        self.server = self.serve(self.answer)

    def answer(self, connection):
        self.heard.append(connection.makefile("rb").readline())
        connection.sendall(b"OK\n")

    def start(self, *options):
        self.record = self.fuzzer.run("--target", self.server.url, "--limit", 2, "--late", 0, "--no-web", *options)["record"]

    def resume(self, *options, **others):
        return self.fuzzer("run", "--resume", self.record, "--no-web", *options, **others).stderr

    def test_settings_are_inherited_unless_given_or_dropped(self):
        self.start("--rate", 10, "--record-passes", "all", "--keep-open")
        started = time.monotonic()
        self.assertIn("--late 0 --rate 10 --record-passes all --keep-open", self.resume("--limit", 9))
        self.assertGreater(time.monotonic() - started, 0.55)
        self.assertEqual(query(self.record, "SELECT count(*) FROM dialogues"), [(9,)])
        self.resume("--limit", 200, "--rate", 5000, "--without", "keep-open", timeout=10)
        said = self.resume("--limit", 201)
        self.assertIn("--rate 5000", said)
        self.assertNotRegex(said, "--rate 10|--keep-open")

    def test_a_command_must_be_repeated_or_dropped_and_is_never_taken(self):
        ran = self.folder / "ran"
        for option in "--monitor-cmd", "--restart-cmd":
            with self.subTest(option):
                self.start(option, "touch ran")
                ran.unlink(missing_ok=True)
                said = self.resume("--limit", 4, status=2)
                self.assertIn(f"the run had {option} 'touch ran'", said)
                self.assertIn(f"repeat {option}; or go on with --without {option[2:]}", said)
                self.assertEqual(self.fuzzer.report(self.record)["cases"], 2)
                self.resume("--limit", 4, option, "true")
                self.resume("--limit", 5, status=2)
                self.resume("--limit", 5, "--without", option[2:])
                self.resume("--limit", 6)
                self.assertEqual((self.fuzzer.report(self.record)["cases"], ran.exists()), (6, False))

    def test_a_command_among_a_records_settings_is_refused(self):
        self.start()
        query(self.record, f"UPDATE run SET value = 'monitor-cmd={b'touch ran'.hex()}' WHERE key = 'settings'")
        self.assertIn("does not know", self.resume("--limit", 4, status=2))
        self.assertFalse((self.folder / "ran").exists())

    def test_a_variable_must_be_repeated_and_may_change(self):
        self.start("--set", "user=first-token")
        said = self.resume("--limit", 4, status=2)
        self.assertIn("repeat --set user;", said)
        self.assertNotIn("first-token", said)
        for limit, options, sent in (4, ("--set", "user=second"), b"second"), (6, ("--without", "set"), b"guest"):
            self.heard.clear()
            self.resume("--limit", limit, *options)
            self.assertEqual(set(re.findall(b"first-token|second|guest", b"".join(self.heard))), {sent})

    def test_a_merge_asks_for_the_command_of_any_shard(self):
        self.start("--shard", "0/2", "--set", "user=ann")
        first = self.record
        self.start("--shard", "1/2", "--set", "user=bob", "--monitor-cmd", "true")
        self.assertIn("with other options", self.fuzzer("merge", first, self.record, "-o", "all.db").stderr)
        self.assertIn("repeat --monitor-cmd, --set user;", self.fuzzer("run", "--resume", "all.db", status=2).stderr)

    def test_what_cannot_be_dropped(self):
        self.start("--only", "say")
        self.assertIn("--only stays", self.resume("--without", "only", status=2))
        self.assertIn("not 'monitor'", self.resume("--without", "monitor", status=2))
        self.assertIn("is for --resume", self.fuzzer("run", "--target", self.server.url, "--without", "rate", status=2).stderr)

    def test_the_docs_place_every_option_of_run(self):
        table = re.search(r"\| On `--resume` \|(.*?)\n\n", (harness.ROOT / "docs/record.md").read_text(), re.DOTALL)[1]
        options = re.findall(r"^  (--[\w-]+)", self.fuzzer("run", "--help").stdout, re.MULTILINE)
        self.assertEqual(sorted(re.findall(r"`(--[\w-]+)`", table) + ["--help"]), sorted(options))


harness.main()
