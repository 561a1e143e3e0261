"""Large records, made quickly: those of short real runs, with their rows repeated under further numbers."""
import contextlib
import sqlite3

STEP = 10**9


def script(record, sql):
    with contextlib.closing(sqlite3.connect(record)) as database:
        database.executescript(f"PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; {sql}")


def copies(count):
    """The table `copies`, whose `n` is 1 to `count` - 1."""
    return f"CREATE TEMP TABLE copies AS WITH c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c LIMIT {count - 1};"


def repeat_cases(record, times):
    """Each copy is STEP numbers and ten seconds after the one before, and has shapes and traffic of its own."""
    script(record, f"""{copies(times)}
        CREATE TEMP TABLE last AS SELECT max(shape) AS shapes FROM shapes;
        INSERT INTO results SELECT number + n * {STEP}, shape + n * shapes, a, b, c, outcome, at_ms + n * 10000, duration_us, reply
            FROM last, copies CROSS JOIN results;
        INSERT INTO shapes SELECT shape + n * shapes, replace(pattern, ']', '/' || n || ']'), cases, 0, lowest + n * {STEP}, highest + n * {STEP}, field
            FROM last, copies CROSS JOIN shapes;
        UPDATE answers SET cases = cases * {times}, duration_us = duration_us * {times};
        INSERT INTO tallies SELECT second + n * 10, outcome, cases FROM copies, tallies WHERE true
            ON CONFLICT DO UPDATE SET cases = cases + excluded.cases;
        INSERT INTO dialogues SELECT 0, place + n * {STEP}, number + n * {STEP}, case_id, outcome, time_ms, used_peer, half_closed, is_probe, variant
            FROM copies, dialogues WHERE finding = 0;
        INSERT INTO messages SELECT 0, place + n * {STEP}, position, direction, mutated, split_at, ending, data, connection
            FROM copies, messages WHERE finding = 0""")


def repeat_finding(record, times):
    """The record has one."""
    script(record, f"""{copies(times)}
        INSERT INTO findings SELECT 1 + n, kind, key || n, signature || n, number, case_id, count, confirmed, delayed, late_ms, note, suspects, output,
            seen_by, times_tried, times_shown FROM copies, findings;
        INSERT INTO dialogues SELECT 1 + n, place, number, case_id, outcome, time_ms, used_peer, half_closed, is_probe, variant
            FROM copies, dialogues WHERE finding = 1;
        INSERT INTO messages SELECT 1 + n, place, position, direction, mutated, split_at, ending, data, connection
            FROM copies, messages WHERE finding = 1""")
