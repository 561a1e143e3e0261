"""A record as a file: who may read it, and where it can be read and written."""
import contextlib
import csv
import fcntl
import os
import shutil
import sqlite3
import subprocess
import sys

import faults
import harness
import records

NOBODY = 65534
# flock(2): on NFS and SMB it is a lock on all of the file's bytes.
NETWORK_FLOCK = """#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/file.h>
int flock(int file, int how)
{
    struct flock all = {.l_type = how & LOCK_UN ? F_UNLCK : how & LOCK_SH ? F_RDLCK : F_WRLCK};
    return fcntl(file, how & LOCK_NB ? F_OFD_SETLK : F_OFD_SETLKW, &all);
}
"""


class Files(faults.Test):
    def setUp(self):
        super().setUp()
        self.fuzzer = self.build(records.FIXTURE / "shop.bfz")
        url = self.serve(lambda connection: [connection.sendall(b"OK\n") for _ in connection.makefile("rb")]).url
        self.options = "--target", url, "--late", "0", "--no-web"

    @contextlib.contextmanager
    def running(self, *options, **more):
        """A slow run into live.db, which is then killed."""
        with subprocess.Popen([self.fuzzer.path, "run", "--db", "live.db", "--rate", "20", "--duration", "60s", *self.options, *options],
                              cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **more) as run:
            try:
                faults.wait_until(lambda: (self.folder / "live.db-wal").exists() and " ok" in self.fuzzer("report", "live.db", status=None).stdout)
                yield
            finally:
                run.kill()

    def test_only_the_owner_may_read_traffic(self):
        self.addCleanup(os.umask, os.umask(0))
        self.write("old.csv", "an earlier export")
        before = set(self.folder.rglob("*")) - {self.folder / "old.csv"}
        with self.running("--output", "lines"):
            self.fuzzer("report", records.FIXTURE / "run.db", "--junit", "j", "--csv-out", "old.csv", "--pcap", "p", "--html", "h", "--export", "e", status=1)
            self.fuzzer("merge", records.FIXTURE / "run.db", "-o", "merged.db", status=1)
            modes = {path.name: path.stat().st_mode & 0o777 for path in set(self.folder.rglob("*")) - before if path.is_file()}
        self.assertEqual(modes.pop("reproduce.py"), 0o700)
        self.assertLessEqual({"live.db", "live.db-wal", "live.db-shm", "lines", "j", "old.csv", "p", "h", "message-001.bin", "merged.db"}, set(modes))
        self.assertEqual(set(modes.values()), {0o600})

    def test_locks_as_on_nfs(self):
        harness.call("cc", "-shared", "-fPIC", self.write("nfs.c", NETWORK_FLOCK), "-o", self.folder / "nfs.so")
        on_nfs = dict(os.environ, LD_PRELOAD=str(self.folder / "nfs.so"), ASAN_OPTIONS="verify_asan_link_order=0")
        with self.running(env=on_nfs):
            self.assertIn("another run is writing", self.fuzzer("run", "--resume", "live.db", *self.options, status=2, env=on_nfs).stderr)
        self.fuzzer("run", "--resume", "live.db", "--limit", 50, "--rate", 1000, *self.options, env=on_nfs)
        self.fuzzer("merge", "live.db", "-o", "merged.db", env=on_nfs)
        self.assertEqual(self.fuzzer.report("merged.db")["cases"], 50)

    def test_a_record_that_an_earlier_version_is_writing_is_not_migrated(self):
        with records.copy_fixture(self.folder / "old.db").open("rb") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            self.assertIn("another run is writing", self.fuzzer("run", "--resume", "old.db", *self.options, status=2).stderr)
        self.assertEqual(records.query(self.folder / "old.db", "PRAGMA user_version"), [(1,)])

    def read_only(self, *files):
        """Reports the first file from a folder that its reader cannot write to, and returns the summary's line."""
        folder = self.folder / "read ?only%20#"
        folder.mkdir()
        for file in files:
            shutil.copyfile(file, folder / file.name).chmod(0o444)
        before = {path: path.read_bytes() for path in folder.iterdir()}
        folder.chmod(0o555)
        self.folder.chmod(0o755)
        # Root may write anywhere.
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        text = self.fuzzer("report", folder / files[0].name, status=(0, 1), **user).stdout
        self.assertEqual({path: path.read_bytes() for path in folder.iterdir()}, before)
        folder.chmod(0o755)
        shutil.rmtree(folder)
        return next(line for line in text.splitlines() if " findings in " in line)

    def test_a_killed_run_in_a_read_only_folder(self):
        with self.running():
            pass
        files = [self.folder / f"live.db{ending}" for ending in ("", "-wal", "-shm")]
        with_log = self.read_only(*files[:2])
        self.assertRegex(with_log, "in [1-9].* ok")
        self.assertEqual(self.read_only(*files), with_log)
        self.assertIn("in 0 cases", self.read_only(files[0]))

    def test_format_1_in_a_read_only_folder(self):
        for name in "run.db", "run.jsonl":
            self.assertIn("2 findings in 60 cases", self.read_only(records.FIXTURE / name))
        record = records.copy_fixture(self.folder / "old.db")
        with contextlib.closing(sqlite3.connect(record)) as database:
            database.executescript("PRAGMA journal_mode = WAL; DELETE FROM findings")
            self.assertIn("0 findings in 60 cases", self.read_only(record, self.folder / "old.db-wal"))

    def test_the_times_of_boofuzz_are_local(self):
        record = records.of_boofuzz(self.folder)
        for zone, hour in ("JST-9", "01"), ("CET-1CEST,M3.5.0,M10.5.0/3", "08"):
            rows = csv.DictReader(self.fuzzer("report", record, "--csv-out", "-", status=1, env=dict(os.environ, TZ=zone)).stdout.splitlines())
            self.assertEqual(next(rows)["time"], f"2024-05-01T{hour}:00:01.000Z")

    def test_the_view_for_its_tools_has_local_times(self):
        self.fuzzer("merge", records.FIXTURE / "run.db", "-o", "new.db", status=1)
        ask = ("import sqlite3, time; stamp, ms = sqlite3.connect('new.db').execute('SELECT timestamp, time_ms FROM cases JOIN named_results USING (number)').fetchone();"
               "print(stamp[1:20]); print(time.strftime('%Y-%m-%d %H:%M:%S', time.gmtime(ms // 1000 + 9 * 3600)))")
        self.assertEqual(*harness.call(sys.executable, "-c", ask, cwd=self.folder, env=dict(os.environ, TZ="JST-9")).stdout.splitlines())


harness.main()
