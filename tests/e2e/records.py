"""Looking into records, and making ones that no run would."""
import contextlib
import shutil
import sqlite3

import harness

FIXTURE = harness.ROOT / "tests" / "fixtures" / "1"


def query(record, sql, *values):
    with contextlib.closing(sqlite3.connect(record)) as database, database:
        return database.execute(sql, values).fetchall()


def copy_fixture(path, folder=FIXTURE):
    return shutil.copyfile(folder / "run.db", path)


def of_boofuzz(folder, text="It died."):
    """Three cases, of which the second fails. Every text in it holds `text`."""
    path = folder / "boofuzz.db"
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE cases (name text, number integer, timestamp TEXT)")
        db.execute("CREATE TABLE steps (test_case_index integer, type text, description text, data blob, timestamp TEXT, is_truncated BOOLEAN)")
        for number in 1, 2, 3:
            stamp = f"[2024-05-01 10:00:0{number},000]"
            db.execute("INSERT INTO cases VALUES (?, ?, ?)", (f"user->{text}:[{text}.value:{number}]", number, stamp))
            db.execute("INSERT INTO steps VALUES (?, 'send', '', ?, ?, 0)", (number, text.encode(), stamp))
        db.execute("INSERT INTO steps VALUES (2, 'fail', ?, x'', ?, 0)", (text, stamp))
    return path
