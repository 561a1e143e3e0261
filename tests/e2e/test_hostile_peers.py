"""Peers and targets that misbehave, and a machine that is short of descriptors: each gets a true outcome, and soon."""
import os
import socket
import time

import faults
import harness
import hostile
import peers
from faults import SERVER, words

QUICKLY = ("--timeout", "500ms", "--late", "0")


class Streams(hostile.Test):
    def test_a_peer_that_misbehaves_on_some_cases(self):
        fuzzer = self.build(hostile.DEFINITION)
        for scheme in "tcp", "unix", "tcp-listen":
            with self.subTest(scheme=scheme):
                self.check_each_way(fuzzer, hostile.serve(self, scheme, hostile.as_told))

    def test_a_peer_that_never_reads(self):
        fuzzer = self.build('request r { simple item = "0123456789" [values = "9876543210"]; repeat = item [min = 2000000, max = 2000000]; }')
        for scheme in "tcp", "unix", "tcp-listen":
            with self.subTest(scheme=scheme):
                url = hostile.serve(self, scheme, lambda connection: (connection.sendall(b"OK"), time.sleep(hostile.MOST_SECONDS)))
                report = fuzzer.run("--target", url, "--id", "r:[r.item:0, r.repeat_2:0]", "--max-bytes", 30_000_000, *QUICKLY, "--no-web")
                self.assertEqual(report["outcomes"], {"timeout": 1})

    def test_a_reset_at_each_step(self):
        fuzzer = self.build(words(filler=8, top='''greeting until "\\n";  probe one;  session { one -> two -> say; }
            const request one { "one\\n"; }  const request two { "two\\n"; }'''))
        for step in "two", "say":
            def handle(connection, step=step):
                connection.sendall(b"hello\n")
                while (line := connection.recv(99)) in (b"one\n", b"two\n") and line.strip().decode() != step:
                    connection.sendall(b"OK\n")
                hostile.reset(connection)

            target = "--target", hostile.serve(self, "tcp", handle)
            self.assertIn(f"FAILS at {step}: the target reset", fuzzer("check", *target, status=1).stdout)
            for jobs in 1, 8:
                with self.subTest(step=step, jobs=jobs):
                    report = self.fuzz(fuzzer, *target, "--jobs", jobs, status=2)
                    self.assertEqual((report["outcomes"], report["findings"]), ({} if step == "two" else {"reset": 8}, []))
        self.assertIn("no finding", fuzzer("replay", report["record"], "--id", 1).stdout)
        # Whether a peer that resets at once has taken anything is chance.
        for handle in hostile.reset, lambda connection: (connection.sendall(b"hello\n"), hostile.reset(connection)):
            done = fuzzer("check", "--target", hostile.serve(self, "tcp", handle), status=(1, 2))
            self.assertRegex(done.stdout + done.stderr, "reset")

    def test_a_queue_that_stays_full(self):
        fuzzer = self.build(words())
        for family, address in (socket.AF_INET, ("127.0.0.1", 0)), (socket.AF_UNIX, str(self.folder / "full")):
            with socket.create_server(address, family=family, backlog=0) as listener, socket.socket(family) as first:
                first.connect(listener.getsockname())
                url = "unix:full" if family == socket.AF_UNIX else f"127.0.0.1:{listener.getsockname()[1]}"
                for command in "check", "run":
                    self.assertIn("the connection timed out", fuzzer(command, "--target", url, "--timeout", "200ms", status=2).stderr)


class Datagrams(peers.Test):
    def test_too_many_answers_and_too_long_ones(self):
        server = self.serve(lambda datagram: {b"FLOOD\n": [b"flood\n"] * 500, b"LONG\n": [b"x" * 65000]}.get(datagram, [b"OK\n"]), udp=True)
        fuzzer = self.build(words("FLOOD", "LONG", filler=3))
        for option, jobs in ("", 1), ("", 8), ("?follow", 8):
            with self.subTest(option=option, jobs=jobs):
                report = self.fuzz(fuzzer, "--target", server.url + option, "--jobs", jobs, "--max-reply-bytes", 100, "--full-wait", status=0)
                self.assertEqual(report["outcomes"], {"ok": 11})
        self.assertIn("longer than the 100 bytes", fuzzer("replay", report["record"], "--id", 8, "--max-reply-bytes", 100).stdout)

    def test_what_a_client_leaves_behind_starts_no_case(self):
        client = f"{peers.PEER} udp_client_that_litters {{port}}"
        report = self.fuzz(self.build(peers.for_a_client()), "--target", "udp-listen://127.0.0.1:{port}", "--target-cmd", client, status=0)
        self.assertEqual((report["outcomes"], [line for line in self.take("seen") if line != "hello"]), ({"ok": 2}, ["w0", "w1"]))


class Processes(faults.Test):
    def test_a_crash_is_found_whatever_goes_on_beside_it(self):
        fuzzer = self.build(words("SEGV", filler=3))
        for beside in ("cat /dev/zero &", 'trap "" TERM INT HUP; sleep 60 &', "exec >&- 2>&- <&-;", "timeout 20 sh -c 'while :; do /bin/false; done' &"):
            target = "--target-cmd", f"{beside} {SERVER} serial {{port}}"
            with self.subTest(beside=beside):
                for jobs in 1, 8:
                    report = self.fuzz(fuzzer, *target, "--late", "0", "--jobs", jobs)
                    (finding,) = report["findings"]
                    self.assertEqual((finding["signature"], report["outcomes"]), ("SIGSEGV in null_write", {"ok": 6, "crash": 1}))
                    self.assertLess(len(finding["output"]), 500_000)
                fuzzer("check", *target)
                fuzzer("replay", report["record"], "--findings", *target, status=1)

    def test_no_case_is_lost_to_a_short_queue(self):
        self.environment["BACKLOG"] = "1"
        fuzzer = self.build(words("SPIN", filler=20))
        report = self.fuzz(fuzzer, *self.supervised(), "--jobs", 32, "--timeout", "700ms", "--late", "0")
        self.assertEqual([(finding["signature"], finding["confirmed"]) for finding in report["findings"]], [("no answer in endless_loop", True)])
        self.assertLessEqual({payload.decode().strip() for payload in fuzzer.payloads("--stages", "fields")}, set(self.take("seen")))

    def test_a_hang_is_named_after_the_thread_that_is_stuck(self):
        for mode, word, function in ("crowd", "SPIN", "endless_loop"), ("crowd", "WAIT", "endless_wait"), ("thread", "LOCK", "keeps_the_lock"):
            with self.subTest(word=word):
                fuzzer = self.build(words(word, filler=0))
                record = self.fuzz(fuzzer, "--target", self.serve(hostile.as_told).url, "--record-passes", "all", status=0)["record"]
                self.assertIn(f"hang: no answer in {function}", fuzzer("replay", record, "--id", 1, *self.supervised(mode), "--timeout", "400ms", status=1).stdout)

    def test_an_exit_is_named_after_the_thread_that_asked_for_it(self):
        fuzzer = self.build(words(*(f"EXIT{number}" for number in range(10)), filler=0))
        report = self.fuzz(fuzzer, *self.supervised("crowd"), "--late", "0")
        self.assertEqual([finding["signature"] for finding in report["findings"]], ["exit status 3 in gives_up"])

    def test_a_report_is_read_whatever_was_printed_before_it(self):
        noise = "WARNING: a log\\nSUMMARY: UndefinedBehaviorSanitizer: undefined-behavior\\n"
        report = "==1==ERROR: AddressSanitizer: attempting double-free\\n    #0 0x1 in parse a.c:1\\n\\n"
        command = f"grep -q BAD {{file}} || exit; printf '{noise}{report}'; sleep 0.05; echo 'SUMMARY: AddressSanitizer: double-free'; kill -ABRT $$"
        findings = self.fuzz(self.build(words("BAD", filler=0)), "--target", "file:case", "--target-cmd", command)["findings"]
        self.assertEqual([finding["signature"] for finding in findings], ["double-free in parse"])

    def test_commands_inherit_no_signals_and_no_descriptors_of_ours(self):
        log = "grep -E 'Sig(Blk|Ign)' /proc/self/status >> signals; ls /proc/self/fd >> files"
        self.fuzz(self.build(words(filler=100)), "--target-cmd", f"{log}; exec {SERVER} serial {{port}}", "--monitor-cmd", log,
                  "--instances", 2, "--jobs", 20, "--late", "0", status=0)
        # glibc keeps signals 32 and 33 for itself. The fourth descriptor is that of `ls`.
        self.assertEqual({int(line.split()[1], 16) & 0x7fffffff for line in self.take("signals")}, {0})
        self.assertEqual(set(self.take("files")), {"0", "1", "2", "3"})

    def test_what_a_command_leaves_running_may_print_without_end(self):
        script = self.write("noisy", "echo started; (until [ -e over ]; do sleep 0.01; done; head -c 20000000 /dev/zero && stat -L -c %s /dev/fd/3 3>&1 >size.new; mv size.new size) &\n"
                                     "head -c 1000000 /dev/zero; exit 1")
        done = self.build(words())("check", "--target", self.serve(hostile.as_told).url, "--monitor-cmd", f"sh {script}", status=2)
        self.write("over", "")
        faults.wait_until((self.folder / "size").exists)
        self.assertEqual((self.take("size"), "--monitor-cmd fails" in done.stderr), (["0"], True))


class Descriptors(faults.Test):
    def check_run(self, fuzzer, limit, *options, **how):
        """Returns whether it ran."""
        record = fuzzer.new_record()
        done = harness.call("sh", "-c", f'ulimit -n {limit}; exec "$@"', "-", fuzzer.path, "run", "--db", record, "--stages", "fields", "--late", "0",
                            "--web-port", 0, *self.supervised(), *options, status=(1, 2), cwd=self.folder, **how)
        if done.returncode == 2:
            self.assertIn("see ulimit -n", done.stderr)
        else:
            self.assertEqual([finding["signature"] for finding in fuzzer.report(record)["findings"]], ["SIGSEGV in null_write"], done.stderr)
        return done.returncode == 1

    def test_each_limit_gives_a_clear_error_or_a_right_run(self):
        fuzzer = self.build(words("SEGV", filler=20))
        for options in (), ("--jobs", 40), ("--instances", 3, "--monitor-cmd", "true"):
            with self.subTest(options=options):
                # A sanitizer needs some of its own before main.
                self.assertTrue(any(self.check_run(fuzzer, limit, *options) for limit in range(8 if harness.IS_SANITIZED else 4, 200)))

    def test_inherited_descriptors_are_counted(self):
        fuzzer = self.build(words("SEGV", filler=2))
        inherited = [os.open(os.devnull, os.O_RDONLY) for _ in range(50)]
        for descriptor in inherited:
            self.addCleanup(os.close, descriptor)
        self.assertTrue(any(self.check_run(fuzzer, limit, pass_fds=inherited) for limit in range(max(inherited) + 5, 200)))


harness.main()
