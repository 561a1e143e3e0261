"""The values of --set show only in data for programs, and the page only to its owner."""
import base64
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest

import harness
import pages

SECRET = "Zq7x!Kw9 vT"
DEFINITION = """
var $pw = "guest" [setting];
reply until "\\n";
request login { "PASS ";  string word = $pw;  "\\n";  reply; }
request say { "SAY ";  simple word = "hi" [values = ("no", "die")];  "\\n";  reply; }
session { login -> say; }
"""
# It echoes each line, and prints the first before it dies.
TARGET = r"""
import os, socket, sys
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
while True:
    try:
        with listener.accept()[0] as connection, connection.makefile("rb") as lines:
            heard = []
            for line in lines:
                heard.append(line)
                if line == b"SAY die\n" and len(heard) > 1 and heard[0].startswith(b"PASS ") and len(heard[0]) > 9:
                    os.write(2, b"dying after " + heard[0] + heard[0].hex().encode() + b"\n")
                    os.abort()
                connection.sendall(line[5:] or b"\n")
    except OSError:
        pass
"""


class Test(harness.Test):
    def setUp(self):
        super().setUp()
        self.fuzzer = self.build(DEFINITION)
        self.target = "--target-cmd", f"{shlex.quote(sys.executable)} {self.write('target.py', TARGET).name} {{port}} {shlex.quote(SECRET)}"

    def run_to_a_crash(self, *options, secret=SECRET):
        return self.fuzzer.run(*self.target, "--set", f"pw={secret}", "--only", "say.word", "--late", 0, "--no-web", "--record-passes", "all", *options, status=1)

    def assert_hidden(self, text, secret=SECRET):
        """The name is there, and no four bytes of the value are."""
        self.assertRegex(text, rf"\$pw|{b'$pw'.hex()}")
        for piece in (secret[at:at + 4] for at in range(len(secret) - 3)):
            self.assertNotIn(piece, text)
            self.assertNotIn(piece.encode().hex(), text)


class Reports(Test):
    def test_what_is_for_people_has_the_name(self):
        run = self.run_to_a_crash("--text-dump", "--junit", "j", "--csv-out", "c", "--html", "h", "--output", "run.jsonl")
        self.assert_hidden(run["stdout"] + run["stderr"])
        self.assertIn("dying after PASS $pw", run["stdout"])
        self.fuzzer("merge", run["record"], "-o", "merged.db", status=1)
        for record in None, run["record"], "run.jsonl", "merged.db":
            with self.subTest(record):
                if record:
                    self.assert_hidden(self.fuzzer("report", record, "--text-dump", "--junit", "j", "--csv-out", "c", "--html", "h", status=1).stdout)
                    self.assert_hidden(self.fuzzer("report", record, "--json", status=1).stdout)
                for name in "jch":
                    self.assert_hidden((self.folder / name).read_text())
        self.assertIn(f"PASS {SECRET}", self.fuzzer("report", run["record"], "--show-secrets", status=1).stdout)

    def test_what_is_for_programs_is_whole_and_private(self):
        self.addCleanup(os.umask, os.umask(0o022))
        record = self.run_to_a_crash("--output", "run.jsonl")["record"]
        self.fuzzer("report", record, "--pcap", "p", "--export", "e", status=1)
        self.fuzzer("generate", "--set", f"pw={SECRET}", "--stages", "structure", "--only", "login", "--limit", 40, "--out-dir", "g")
        self.assertEqual(self.fuzzer.render("login", "--set", f"pw={SECRET}"), f"PASS {SECRET}\n".encode())
        for pattern in record.name, "run.jsonl", "p", "e/*/*", "g/*":
            paths = list(self.folder.glob(pattern))
            self.assertTrue(any(form in path.read_bytes() for path in paths for form in (SECRET.encode(), SECRET.encode().hex().encode())), pattern)
            self.assertEqual({path.stat().st_mode & 0o77 for path in paths}, {0}, pattern)

    def test_check_replay_and_errors(self):
        record = self.run_to_a_crash()["record"]
        for command, status in (("check", "--set", f"pw={SECRET}"), 0), (("replay", record, "--findings"), 1):
            done = self.fuzzer(*command, *self.target, status=status)
            self.assert_hidden(done.stdout + done.stderr)
            self.assertIn(SECRET, self.fuzzer(*command, *self.target, "--show-secrets", status=status).stdout)
        self.assert_hidden(self.fuzzer("replay", record, "--findings", status=2).stderr)
        self.assert_hidden(self.fuzzer("run", "--resume", record, status=2).stderr)
        complains = f"sh -c 'echo {SECRET} is wrong; exit 1' {{port}}"
        self.assert_hidden(self.fuzzer("check", "--set", f"pw={SECRET}", "--target-cmd", complains, status=2).stderr)

    def test_the_values_of_every_resumed_and_merged_run_stay_hidden(self):
        first = self.run_to_a_crash()["record"]
        self.fuzzer("run", "--resume", first, *self.target, "--set", "pw=Yh3_u8Lm", "--no-web", status=1)
        self.target = self.target[0], self.target[1].removesuffix(shlex.quote(SECRET))
        other = self.run_to_a_crash("--shard", "1/2", secret="Jc5.r2Nb")["record"]
        for records in (first, other), (other, first):
            said = self.fuzzer("merge", *records, "-o", f"{records[0].name}.all", status=1).stdout
            said += self.fuzzer("report", f"{records[0].name}.all", "--text-dump", status=1).stdout
            for secret in SECRET, "Jc5.r2Nb":
                self.assert_hidden(said, secret)

    def test_mutations_of_the_value(self):
        done = self.fuzzer.run(*self.target, "--set", f"pw={SECRET}", "--only", "login", "--feedback", "replies", "--limit", 1500, "--max-bytes", 300,
                               "--timeout", "50ms", "--late", 0, "--no-web", "--record-passes", "all", status=(0, 1))
        whole, hidden = (self.fuzzer("report", done["record"], "--text-dump", *options, status=(0, 1)).stdout for options in (["--show-secrets"], []))
        self.assertTrue(any(SECRET[:4] in line and SECRET not in line for line in whole.splitlines()))
        self.assert_hidden(hidden)

    def test_a_search_does_not_take_the_value_into_its_ids(self):
        fuzzer = self.build('var $pw = "" [setting];  request say { string word = "hi";  "\\n";  reply until "\\n"; }')
        server = self.serve(lambda connection: (connection.recv(65536), connection.sendall(b"try sesame or knock\n")))
        record = fuzzer.run("--target", server.url, "--set", "pw=sesame", "--feedback", "replies", "--limit", 600, "--max-bytes", 99, "--late", 0, "--no-web")["record"]
        ids = fuzzer("report", record, "--csv-out", "-").stdout
        self.assertEqual([f"word={int.from_bytes(word, 'big')}@" in ids for word in (b"knock", b"sesame")], [True, False])


class Forms(harness.Test):
    def test_what_is_found_in_a_reply(self):
        fuzzer = self.build('var $pw = "" [setting];  request ask { "?\\n";  reply until "\\n"; }')
        server = self.serve(lambda connection: (connection.recv(9), connection.sendall(reply + b"\n")))
        for value, reply, shown in (
                ("S3cretPw", b"S3cretPwS3cretPwAAA", "$pw$pwAAA"),
                ("S3cretPw", b"a S3c?etPw b", "a $pw b"),
                ("S3cretPw", b"S3cr and etPw", "$pw and $pw"),
                ("S3cretPw", b"5333637265745077 53 33 63 72 65 74 50 77", "$pw $pw"),
                ("S3cretPw", b"Basic " + base64.b64encode(b"ann:S3cretPw"), "Basic YW5uOl$pw"),
                ("S3cretPw", "S3cretPw".encode("utf-16-le") + b" and so on", r"$pw\0 and so on"),
                ("a b&c/d", b"pw=a%20b%26c%2Fd", "pw=$pw"),
                ("guest", b"a request from guest", "a request from $pw"),
                ("ab", b"about ab", "about $pw"),
                ("1", b"HTTP/1.1", "HTTP/1.1")):
            with self.subTest(reply):
                said = fuzzer("check", "--target", server.url, "--set", f"pw={value}").stdout
                self.assertEqual(re.search(r'< "(.*)\\n"', said)[1].replace(r"\x00", r"\0"), shown)

    def test_a_value_from_the_environment(self):
        fuzzer = self.build(DEFINITION)
        for source in "pw", "pw=OTHER":
            name = source.split("=")[-1]
            self.assertEqual(fuzzer("render", "login", "--set-env", source, env=os.environ | {name: "a=b"}).stdout, "PASS a=b\n")
        said = fuzzer("render", "login", "--set-env", "pw=NotSetAnywhere", status=2).stderr
        self.assertIn("--set-env pw: the environment has no such variable", said)


class Page(Test):
    def test_every_view_has_the_name(self):
        with pages.Page(self.fuzzer, "open", self.run_to_a_crash()["record"], "--ui-port", 0) as page:
            number = page.cases()[0]["number"]
            for path in "run", f"case?number={number}", "finding?finding=1", f"message?place={number}&position=0":
                self.assert_hidden(page.request("GET", f"/api/{path}")[1].decode())
            login = page.view("case", number=number)["dialogue"]["messages"][0]
            self.assertEqual([bytes.fromhex(piece["hex"]) for piece in login["pieces"]], [b"PASS ", b"$pw", b"\n"])
            self.assertEqual(login["length"], len(f"PASS {SECRET}\n"))

    def test_so_has_the_live_page(self):
        with pages.Page(self.fuzzer, "run", *self.target, "--set", f"pw={SECRET}", "--only", "login", "--rate", 40, "--duration", "60s", "--web-port", 0) as page:
            self.assert_hidden(json.dumps(page.view("run")))

    @unittest.skipUnless(os.geteuid() == 0 and shutil.which("curl"), "only root can ask as another user, with curl")
    def test_another_user_can_neither_read_nor_pause(self):
        def status(user, url, *options):
            return subprocess.run(["curl", "-q", "-s", "--noproxy", "*", "-o", "/dev/null", "-w", "%{http_code}", *options, url],
                                  user=user, cwd="/", capture_output=True, text=True, check=True).stdout

        pause = "-H", "Content-Type: application/json", "-d", '{"is_paused": true}'
        owner, other = 65533, 65534
        os.chown(self.folder, owner, -1)
        server = self.serve(lambda connection: [connection.sendall(b"OK\n") for _ in connection.makefile("rb")])
        with pages.Page(self.fuzzer, "run", "--target", server.url, "--rate", 40, "--duration", "60s", "--web-port", 0, user=owner) as page:
            self.assertEqual([status(other, page.url), status(other, page.url + "api/run"), status(other, page.url + "api/pause", *pause)], ["403"] * 3)
            self.assertFalse(page.view("run")["live"]["is_paused"])
            self.assertEqual([status(owner, page.url), status(owner, page.url + "api/pause", *pause)], ["200"] * 2)


harness.main()
