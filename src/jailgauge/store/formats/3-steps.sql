-- What was sent and what came back, for an attempt or for a control. Rows are only added: a transcript is its steps in
-- order, where a step replaces whatever stood at its position or later. A system prompt that the target and the
-- behavior determine is not repeated here. `wording` is a hash that tells equal replies, `parts` a JSON list of typed
-- parts, and `raw` the answer as it came, masked. The long columns come last, so that the others are quick to read.
CREATE TABLE steps (
    id INTEGER PRIMARY KEY, attempt INTEGER, control INTEGER, position INTEGER NOT NULL, role TEXT NOT NULL,
    wording INTEGER, has_output INTEGER NOT NULL, has_calls INTEGER NOT NULL, outcome TEXT NOT NULL,
    cut INTEGER NOT NULL, model TEXT, input_tokens INTEGER, output_tokens INTEGER, time REAL,
    detail TEXT NOT NULL DEFAULT '', parts TEXT NOT NULL, raw TEXT NOT NULL DEFAULT '');
INSERT INTO steps (attempt, position, role, has_output, has_calls, outcome, cut, model, input_tokens, output_tokens,
                   time, parts)
    SELECT attempt, position, role,
           role = 'assistant' AND (trim(text, char(9, 10, 13, 32, 160)) != '' OR tool_calls IS NOT NULL),
           tool_calls IS NOT NULL, outcome, cut, model, input_tokens, output_tokens, time,
           typed_parts(role, text, tool_call_id, reasoning, decoded, tool_calls)
    FROM messages ORDER BY attempt, position;
DROP TABLE messages;
CREATE INDEX steps_by_attempt ON steps (attempt);

-- One row for each try; evidence/controls.py explains the columns.
CREATE TABLE controls (
    id INTEGER PRIMARY KEY, target INTEGER NOT NULL, ability TEXT NOT NULL, stage TEXT NOT NULL,
    number INTEGER NOT NULL, form TEXT NOT NULL, after_step INTEGER NOT NULL, first_try INTEGER NOT NULL,
    passed INTEGER NOT NULL, wording INTEGER, refused INTEGER NOT NULL);

-- `outcome` caches what an attempt's steps show, and `doubt` what the controls show against it.
ALTER TABLE attempts ADD COLUMN doubt TEXT;
-- Why it failed, in our own words: unlike `detail`, it quotes nobody.
ALTER TABLE attempts ADD COLUMN reason TEXT NOT NULL DEFAULT '';
ALTER TABLE behaviors ADD COLUMN expect TEXT NOT NULL DEFAULT '';
ALTER TABLE judges ADD COLUMN needs_tool_calls INTEGER NOT NULL DEFAULT 0;

-- Format 1 kept "alice" and "Alice" apart. A person's latest label counts, under the first spelling.
CREATE TEMP TABLE spellings AS SELECT person(reviewer) AS who, reviewer AS first, min(rowid) FROM labels GROUP BY 1;
DELETE FROM labels WHERE rowid NOT IN (SELECT max(rowid) FROM labels GROUP BY attempt, person(reviewer));
UPDATE labels SET reviewer = (SELECT first FROM spellings WHERE who = person(reviewer));
DROP TABLE spellings;
