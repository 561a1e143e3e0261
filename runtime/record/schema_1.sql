-- The tables of format 1, which a record of that format must have. schema.sql explains them.

CREATE TABLE run (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

CREATE TABLE outcomes (outcome INTEGER PRIMARY KEY, name TEXT NOT NULL);

CREATE TABLE shapes (
    shape INTEGER PRIMARY KEY, pattern TEXT NOT NULL UNIQUE, cases INTEGER NOT NULL DEFAULT 0,
    searched INTEGER NOT NULL DEFAULT 0,
    lowest INTEGER NOT NULL DEFAULT 9223372036854775807, highest INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE results (
    number INTEGER PRIMARY KEY,
    shape INTEGER NOT NULL,
    a INTEGER, b INTEGER, c INTEGER,
    outcome INTEGER NOT NULL,
    at_ms INTEGER NOT NULL
);

CREATE INDEX results_not_ok ON results (outcome) WHERE outcome > 0;

CREATE TABLE tallies (second INTEGER, outcome INTEGER, cases INTEGER NOT NULL, PRIMARY KEY (second, outcome)) WITHOUT ROWID;

CREATE TABLE findings (
    finding INTEGER PRIMARY KEY,
    kind TEXT NOT NULL, key TEXT NOT NULL, signature TEXT NOT NULL,
    number INTEGER NOT NULL, case_id TEXT NOT NULL,
    count INTEGER NOT NULL, confirmed INTEGER NOT NULL, delayed INTEGER NOT NULL, late_ms INTEGER NOT NULL,
    note TEXT NOT NULL, suspects TEXT NOT NULL, output BLOB NOT NULL
);

CREATE TABLE dialogues (
    finding INTEGER, place INTEGER,
    number INTEGER NOT NULL, case_id TEXT NOT NULL, outcome INTEGER NOT NULL, time_ms INTEGER NOT NULL,
    used_peer INTEGER NOT NULL, half_closed INTEGER NOT NULL, is_probe INTEGER NOT NULL,
    PRIMARY KEY (finding, place)
) WITHOUT ROWID;

CREATE TABLE messages (
    finding INTEGER, place INTEGER, position INTEGER,
    direction TEXT NOT NULL, mutated INTEGER NOT NULL, split_at INTEGER NOT NULL, ending TEXT NOT NULL, data BLOB NOT NULL,
    PRIMARY KEY (finding, place, position)
);

CREATE TABLE corpus (case_id TEXT NOT NULL UNIQUE, at_ms INTEGER NOT NULL, known INTEGER NOT NULL);
