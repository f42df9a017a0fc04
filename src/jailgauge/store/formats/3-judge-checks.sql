-- The latest check of each judge, by the judge's fingerprint. `cases` is a hash of the known cases, `result` a
-- JudgeCheck, and `verdicts` maps a case's name to its verdict, so that a check that was stopped resumes.
CREATE TABLE judge_checks (
    judge TEXT NOT NULL, task TEXT NOT NULL, cases TEXT NOT NULL, result TEXT NOT NULL, verdicts TEXT NOT NULL,
    UNIQUE (judge, task));
