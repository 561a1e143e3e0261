"""A record from elsewhere may hold anything. tests/fuzz/fuzz_record.c tries its cells; these are the rest."""
import csv
import json
import sys
import xml.etree.ElementTree as ElementTree

import faults
import harness
from records import FIXTURE, copy_fixture, query

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) AS i FROM n"


class Strange(faults.Test):
    def setUp(self):
        super().setUp()
        self.fuzzer = self.build(FIXTURE / "shop.bfz")
        self.mended = self.serve(lambda connection: [connection.sendall(b"OK\n") for _ in connection.makefile("rb")]).url

    def changed(self, *statements):
        record = copy_fixture(self.fuzzer.new_record())
        for sql in statements:
            query(record, sql)
        return record

    def test_other_tables_are_refused(self):
        for statements in (("DROP TABLE findings", f"CREATE VIEW findings AS {ENDLESS}"), ("DROP INDEX results_not_ok",),
                           ("ALTER TABLE tallies ADD COLUMN more AS (zeroblob(1e9))",), ("DROP TABLE corpus", "CREATE TABLE corpus (case_id, at_ms, known)")):
            record = self.changed(*statements)
            for command in ("report", record), ("open", record), ("run", "--resume", record, "--target", self.mended):
                self.assertIn("its tables are not those of its format", self.fuzzer(*command, status=2, timeout=20).stderr)

    def test_what_was_added_is_never_run(self):
        record = self.changed("DROP VIEW named_results", f"CREATE VIEW named_results AS {ENDLESS}", "CREATE TABLE notes (text)", "CREATE INDEX mine ON results (shape)",
                              f"CREATE TRIGGER trap AFTER INSERT ON results BEGIN {ENDLESS}; END")
        self.fuzzer("run", "--resume", record, "--target", self.mended, "--without", "target-cmd", "--without", "set", "--limit", 65, "--no-web", "--csv-out", "cases.csv", "--html", "page.html", status=1, timeout=60)
        self.assertEqual(self.fuzzer.report(record)["cases"], 65)

    def test_a_pattern_is_no_format(self):
        record = self.changed("UPDATE shapes SET pattern = '%999999999d %s %n %d %d %d %d 100%% %' || shape")
        self.assertRegex(self.fuzzer("report", record, "--text-dump", status=1).stdout, r"^case \d+  999999999d s n \d+ 0 0 d 100% \d+  ok\n")

    def test_a_path_in_it_is_not_written_to_unasked(self):
        for target in "file:precious", f"unix:{self.folder}/socket":
            record = self.changed(f"UPDATE run SET value = '{target}' WHERE key = 'target'")
            for command in ("replay", record, "--findings"), ("run", "--resume", record, "--without", "set"):
                self.assertIn("repeat it with --target", self.fuzzer(*command, "--target-cmd", "touch started", status=2).stderr)
        self.assertEqual([path for path in self.folder.iterdir() if path.name in ("precious", "started")], [])

    def test_any_delivery_is_replayed(self):
        for split_at in 1, 10**6, -1:
            record = self.changed(f"UPDATE messages SET split_at = {split_at}", "UPDATE dialogues SET used_peer = 0")
            self.assertIn("2 of 2 findings show", self.fuzzer("replay", record, "--findings", *self.supervised(), status=1).stdout)

    def test_its_text_stays_text(self):
        nasty = "=1+1,\"'\"\"\"\\\x1b[2J\x9b\u202e\u200f\uffff</script>]]>&\r\n$(touch run)\0."
        record = self.changed()
        value = nasty.encode() + b"\xff\xed\xa0\x80"
        for sql in ("UPDATE findings SET signature = ?1, case_id = ?1, note = ?1, suspects = ?1, output = ?1", "UPDATE shapes SET pattern = ? || shape",
                    "UPDATE messages SET data = ?", "UPDATE dialogues SET case_id = ?", "UPDATE run SET value = ? WHERE key IN ('protocol', 'target_cmd', 'state')",
                    "INSERT INTO run VALUES (?1, ?1)"):
            query(record, sql, value)
        texts = [self.fuzzer("report", record, *options, status=1, text=False).stdout.decode()
                 for options in (("--junit", "-"), ("--csv-out", "-"), ("--json",), ("--html", "-"), ("--text-dump", "--export", "found"))]
        texts += [(self.folder / "found/finding-1" / name).read_text() for name in ("reproduce.py", "output.txt", "finding.txt")]
        for text in texts:
            self.assertNotRegex(text.replace("\r\n", "\n"), "[\0-\t\v-\x1f\x80-\x9f\u202e\u200f\uffff]")
        self.assertTrue(next(ElementTree.fromstring(texts[0]).iter("failure")).get("message").startswith(nasty[:11]))
        self.assertEqual({(len(row), row[1][:5]) for row in list(csv.reader(texts[1].splitlines()))[1:]}, {(6, "'=1+1")})
        self.assertTrue(json.loads(texts[2])["findings"][0]["output"].startswith(nasty[:-2]))
        self.assertEqual(texts[3].count("</script>"), texts[3].count("<script"))
        said = harness.call(sys.executable, "-I", "found/finding-1/reproduce.py", self.mended.removeprefix("tcp://"), status=(0, 1), cwd=self.folder).stdout
        self.assertIn("Expecting: " + ascii(nasty)[:20], said)
        command = next(line for line in texts[4].splitlines() if line.startswith("    replay: ")).removeprefix("    replay: ")
        words = harness.call("sh", "-c", f"printf '%s\\n' {command}", cwd=self.folder).stdout.splitlines()
        self.assertEqual((len(words), (self.folder / "run").exists()), (7, False))


harness.main()
