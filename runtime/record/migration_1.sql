-- What changes in the tables of format 1. The new tables and the views are then made from schema.sql.

DROP VIEW IF EXISTS steps;
DROP VIEW IF EXISTS cases;
DROP VIEW IF EXISTS named_results;

ALTER TABLE shapes ADD COLUMN field INTEGER NOT NULL DEFAULT 0;
ALTER TABLE results ADD COLUMN duration_us INTEGER NOT NULL DEFAULT 0;
ALTER TABLE results ADD COLUMN reply INTEGER NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN seen_by TEXT NOT NULL DEFAULT 'unknown';
ALTER TABLE findings ADD COLUMN times_tried INTEGER NOT NULL DEFAULT 0;
ALTER TABLE findings ADD COLUMN times_shown INTEGER NOT NULL DEFAULT 0;
ALTER TABLE dialogues ADD COLUMN variant INTEGER NOT NULL DEFAULT 0;
ALTER TABLE messages ADD COLUMN connection INTEGER NOT NULL DEFAULT 0;
