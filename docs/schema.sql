-- The database of a data folder, orbitd.db, as this release has it. A test checks this file against
-- the migrations in src/store/schema.c, which are what runs.
-- Times are for people to read: order comes from row ids. Columns that refer to another table have
-- an index, since deleting a row looks for the rows that refer to it.

-- What gets one answer. A whole case is a patient, study and modality, and holds the series and the
-- instances. The case of one series that a person sent belongs to it.
CREATE TABLE cases (
    id INTEGER PRIMARY KEY,
    study_uid TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    modality TEXT NOT NULL,
    only_series_uid TEXT NOT NULL DEFAULT '',   -- set for a series that is answered alone
    priority INTEGER NOT NULL DEFAULT 0,
    study_date TEXT NOT NULL,
    reassigned INTEGER NOT NULL DEFAULT 0,      -- its study came again under another patient ID
    whole_id INTEGER,
    touched_at REAL NOT NULL DEFAULT 0,         -- in a whole case: when a part of it last changed
    -- 1 once its images have gone, and 2 once only an unsent object keeps its records.
    emptied INTEGER NOT NULL DEFAULT 0,
    fetched INTEGER NOT NULL DEFAULT 0,         -- its latest work is for a fetch alone
    disowned INTEGER NOT NULL DEFAULT 0,        -- the latest image of its study had another patient ID
    UNIQUE (study_uid, patient_id, modality, only_series_uid)
) STRICT;
CREATE INDEX cases_of_whole ON cases (whole_id);
CREATE INDEX cases_by_age ON cases (touched_at) WHERE only_series_uid = '' AND emptied < 2;
CREATE INDEX cases_with_images ON cases (touched_at) WHERE only_series_uid = '' AND NOT emptied;

-- Where a case's result goes: the destinations of every source that sent a part of it.
CREATE TABLE replies (
    case_id INTEGER NOT NULL REFERENCES cases,
    destination TEXT NOT NULL,
    muted INTEGER NOT NULL DEFAULT 0,           -- it was answered, and a fetch has come since
    PRIMARY KEY (case_id, destination)
) STRICT, WITHOUT ROWID;

CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    case_id INTEGER NOT NULL REFERENCES cases,  -- that of its newest instance
    state TEXT NOT NULL DEFAULT 'receiving',
    revision INTEGER NOT NULL DEFAULT 0,
    arrivals INTEGER NOT NULL DEFAULT 0,        -- duplicates included
    accession TEXT NOT NULL,
    description TEXT NOT NULL,
    -- The revision that was refused for mixing patients, until the series has come again.
    mixed_in INTEGER NOT NULL DEFAULT 0,
    -- Images that are neither CT nor MR have a row of their own, whose uid ends in a space.
    series_uid TEXT AS (rtrim(uid))
) STRICT;
CREATE INDEX series_of_case ON series (case_id);
CREATE INDEX series_receiving ON series (id) WHERE state = 'receiving';

-- Revision R of a series holds the rows with added_in <= R < removed_in.
CREATE TABLE instances (
    id INTEGER PRIMARY KEY,
    series_id INTEGER NOT NULL REFERENCES series,
    case_id INTEGER NOT NULL REFERENCES cases,
    added_in INTEGER NOT NULL,
    removed_in INTEGER,
    sop_uid TEXT NOT NULL,
    sop_class_uid TEXT NOT NULL,
    file TEXT UNIQUE,                           -- NULL once deleted
    digest TEXT NOT NULL,                       -- XXH128 of the file; SHA-256 in an old row
    auxiliary INTEGER NOT NULL,                 -- no slice to measure
    traits INTEGER NOT NULL,                    -- a sum of TRAIT_ values
    thickness_mm REAL,
    source TEXT NOT NULL,
    received_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ')),
    pixel_mm REAL,
    -- An old row has none of the next four, and is known by its UID alone.
    place INTEGER,                              -- a digest of where and when it was taken, or 0
    labels INTEGER,                             -- a digest of whose it is
    number REAL,                                -- its Instance Number
    multiframe INTEGER
) STRICT;
CREATE INDEX instances_of_case ON instances (case_id);
CREATE INDEX instances_in_place ON instances (series_id, place) WHERE removed_in IS NULL;
CREATE INDEX instances_current ON instances (sop_uid) WHERE removed_in IS NULL;
CREATE INDEX instances_of_series ON instances (series_id, case_id);

-- The series that may answer a case, each with the job that counts for its present revision.
CREATE TABLE candidates (
    series_id INTEGER NOT NULL REFERENCES series,
    case_id INTEGER NOT NULL REFERENCES cases,
    job_id INTEGER REFERENCES jobs,
    passed_over TEXT,                           -- why another series answers the case
    analyses INTEGER NOT NULL DEFAULT 3,        -- a sum of ANALYSIS_ values: all that was asked for
    exclusion TEXT,                             -- why that is 0
    PRIMARY KEY (series_id, case_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX candidates_of_case ON candidates (case_id);
CREATE INDEX candidates_of_job ON candidates (job_id);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES cases,
    series_id INTEGER NOT NULL REFERENCES series,
    revision INTEGER NOT NULL,
    images INTEGER NOT NULL,
    accession TEXT NOT NULL,
    priority INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued',
    reason TEXT,
    globes_measured INTEGER,
    flagged INTEGER,
    fingerprint TEXT,
    findings TEXT,                              -- result.json
    replaces_id INTEGER REFERENCES results,     -- the result that its SR names
    result_id INTEGER REFERENCES results,       -- the result that it published or confirmed
    created_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ')),
    analyses INTEGER NOT NULL DEFAULT 3,
    incomplete INTEGER NOT NULL DEFAULT 0,      -- some images had been deleted
    head INTEGER,                               -- NULL if no worker could tell
    -- A skipped or failed job is queued again to have its notice written, and then returns to this.
    notice_for TEXT,
    notice_tries INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX jobs_one_at_a_time ON jobs (case_id) WHERE state IN ('queued', 'running');
CREATE INDEX jobs_queue ON jobs (priority DESC, id) WHERE state = 'queued';
CREATE INDEX jobs_by_accession ON jobs (accession COLLATE NOCASE);
CREATE INDEX jobs_by_state ON jobs (state);
CREATE INDEX jobs_flagged ON jobs (case_id) WHERE flagged;
CREATE INDEX jobs_of_case ON jobs (case_id);
CREATE INDEX jobs_of_series ON jobs (series_id);
CREATE INDEX jobs_of_result ON jobs (result_id);
CREATE INDEX jobs_replacing ON jobs (replaces_id);

CREATE TABLE attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,       -- also the name of its folder
    job_id INTEGER NOT NULL REFERENCES jobs,
    outcome TEXT,                               -- NULL while it runs
    reason TEXT,
    has_folder INTEGER NOT NULL DEFAULT 0,
    started_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ')),
    ended_at TEXT
) STRICT;
CREATE INDEX attempts_of_job ON attempts (job_id);
CREATE INDEX attempts_running ON attempts (id) WHERE outcome IS NULL;

CREATE TABLE objects (
    id INTEGER PRIMARY KEY,
    job_id INTEGER NOT NULL REFERENCES jobs,
    attempt_id INTEGER NOT NULL REFERENCES attempts,
    kind TEXT NOT NULL,
    file TEXT NOT NULL,
    sop_class_uid TEXT NOT NULL,
    sop_uid TEXT NOT NULL,
    series_uid TEXT NOT NULL
) STRICT;
CREATE INDEX objects_of_job ON objects (job_id);
CREATE INDEX objects_of_attempt ON objects (attempt_id);

CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES cases,
    job_id INTEGER NOT NULL REFERENCES jobs,    -- whose objects are sent
    series_id INTEGER NOT NULL REFERENCES series,
    revision INTEGER NOT NULL,                  -- the latest for which it was found to hold
    state TEXT NOT NULL DEFAULT 'current',
    published_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ'))
) STRICT;
CREATE UNIQUE INDEX results_one_current ON results (case_id) WHERE state = 'current';
CREATE INDEX results_of_case ON results (case_id);
CREATE INDEX results_of_series ON results (series_id);
CREATE INDEX results_of_job ON results (job_id);

-- A current result whose series has since changed is in doubt, and is not sent meanwhile.
CREATE VIEW standing_results AS
    SELECT r.* FROM results r JOIN series s ON s.id = r.series_id
    WHERE r.state = 'current' AND r.revision = s.revision;

CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY,
    result_id INTEGER NOT NULL REFERENCES results,
    object_id INTEGER NOT NULL REFERENCES objects,
    destination TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending',
    tries INTEGER NOT NULL DEFAULT 0,
    unconfirmed INTEGER NOT NULL DEFAULT 0,     -- tries that may have been stored
    -- An object that keeps failing steps behind the rest, since the fault may be its own.
    turn INTEGER AS (max(unconfirmed / 3, tries / 10)),
    detail TEXT,
    delivered_at TEXT,                          -- kept while it is being sent again
    -- That of its case's jobs, so that a backlog of old studies holds up no new one here either.
    priority INTEGER NOT NULL DEFAULT 0,
    UNIQUE (result_id, destination, object_id)
) STRICT;
CREATE INDEX deliveries_by_state ON deliveries (state, destination, turn, priority DESC);
CREATE INDEX deliveries_of_object ON deliveries (object_id);

-- The job that took a result's place, or NULL. A result that is current in its own case has been
-- replaced too if, at one of its destinations, another case's result names its objects.
CREATE VIEW replacements AS
    SELECT r.id AS result_id, CASE r.state
        WHEN 'replaced' THEN (SELECT max(id) FROM jobs
            WHERE result_id = (SELECT max(id) FROM results WHERE case_id = r.case_id))
        WHEN 'current' THEN (SELECT max(j.id) FROM results same
            CROSS JOIN jobs j ON j.replaces_id = same.id CROSS JOIN results new ON new.job_id = j.id
            WHERE same.job_id = r.job_id AND EXISTS (SELECT 1 FROM deliveries a CROSS JOIN
                deliveries b USING (destination) WHERE a.result_id = r.id AND b.result_id = new.id))
        END AS job_id FROM results r;

-- What a job leaves for the patient's later studies, as src/report/follow_up/baseline.h describes.
-- It names the patient only by keyed digests.
CREATE TABLE baselines (
    job_id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    id_digest TEXT NOT NULL,                    -- of the patient ID alone, to find it by
    taken TEXT NOT NULL,                        -- the study's date, and its time if known
    baseline TEXT NOT NULL,
    prior TEXT,                                 -- a copy of the baseline that the job cites
    prior_id INTEGER,                           -- the job of that one, which may have expired
    prior_withdrawn INTEGER NOT NULL DEFAULT 0  -- its study no longer stands as it was cited
) STRICT;
CREATE INDEX baselines_of_prior ON baselines (prior_id) WHERE prior_id NOT NULL;
CREATE INDEX baselines_of_id ON baselines (id_digest, taken);

-- The latest fetch of each study. src/store/fetches.c tells its images from routed ones.
CREATE TABLE fetches (
    study_uid TEXT PRIMARY KEY,
    pacs TEXT NOT NULL,                         -- its title, host and port
    reply_to TEXT NOT NULL,                     -- a JSON array, as is withheld
    objects INTEGER,                            -- as C-FIND counted them
    begun_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ')),
    open_until INTEGER NOT NULL,                -- in Unix time, or 0 once the move has ended
    moves INTEGER NOT NULL DEFAULT 1,           -- begun since it was last closed
    arrived INTEGER NOT NULL DEFAULT 0,         -- images, in the latest of them
    complete INTEGER NOT NULL DEFAULT 0,
    marked INTEGER NOT NULL,                    -- this PACS names the originator of a move
    presumed INTEGER NOT NULL DEFAULT 0,        -- images that were taken as fetched without that
    withheld TEXT NOT NULL DEFAULT '[]'         -- where routing would answer those
) STRICT, WITHOUT ROWID;
CREATE INDEX fetches_by_age ON fetches (begun_at);

CREATE TABLE destination_problems (
    destination TEXT PRIMARY KEY,
    problem TEXT NOT NULL,
    since TEXT NOT NULL DEFAULT (strftime('%FT%TZ'))
) STRICT;

-- Every legal change of state. The triggers refuse any other, whichever statement tries it.
CREATE TABLE moves (kind TEXT, old TEXT, new TEXT, PRIMARY KEY (kind, old, new)) WITHOUT ROWID;
INSERT INTO moves VALUES
    ('series', 'receiving', 'receiving'), ('series', 'receiving', 'quiet'),
    ('series', 'quiet', 'receiving'),
    ('job', 'queued', 'running'), ('job', 'queued', 'skipped'), ('job', 'queued', 'superseded'),
    ('job', 'running', 'queued'), ('job', 'running', 'analysed'), ('job', 'running', 'skipped'),
    ('job', 'running', 'failed'), ('job', 'running', 'superseded'),
    ('job', 'skipped', 'queued'), ('job', 'failed', 'queued'),
    ('result', 'current', 'replaced'), ('result', 'current', 'withdrawn'),
    ('result', 'current', 'current'), ('result', 'withdrawn', 'current'),
    ('delivery', 'pending', 'sending'), ('delivery', 'pending', 'cancelled'),
    ('delivery', 'sending', 'delivered'), ('delivery', 'sending', 'pending'),
    ('delivery', 'sending', 'held'), ('delivery', 'pending', 'delivered'),
    ('delivery', 'held', 'pending'), ('delivery', 'held', 'cancelled'),
    ('delivery', 'cancelled', 'pending'), ('delivery', 'delivered', 'pending');
CREATE TRIGGER series_moves BEFORE UPDATE OF state ON series
    WHEN ('series', OLD.state, NEW.state) NOT IN moves
    BEGIN SELECT RAISE(ABORT, 'a series cannot go from ' || OLD.state || ' to ' || NEW.state); END;
CREATE TRIGGER job_moves BEFORE UPDATE OF state ON jobs
    WHEN ('job', OLD.state, NEW.state) NOT IN moves
    BEGIN SELECT RAISE(ABORT, 'a job cannot go from ' || OLD.state || ' to ' || NEW.state); END;
CREATE TRIGGER result_moves BEFORE UPDATE OF state ON results
    WHEN ('result', OLD.state, NEW.state) NOT IN moves
    BEGIN SELECT RAISE(ABORT, 'a result cannot go from ' || OLD.state || ' to ' || NEW.state); END;
CREATE TRIGGER delivery_moves BEFORE UPDATE OF state ON deliveries
    WHEN ('delivery', OLD.state, NEW.state) NOT IN moves
    BEGIN SELECT RAISE(ABORT, 'a delivery cannot go from ' || OLD.state || ' to ' || NEW.state); END;

-- Kept by triggers, so that the status does not take longer as old jobs pile up.
CREATE TABLE job_counts (state TEXT NOT NULL UNIQUE, count INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO job_counts (state) VALUES
    ('queued'), ('running'), ('analysed'), ('skipped'), ('failed'), ('superseded');
CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN
    UPDATE job_counts SET count = count + 1 WHERE state = NEW.state;
END;
CREATE TRIGGER job_moved AFTER UPDATE OF state ON jobs BEGIN
    UPDATE job_counts SET count = count - 1 WHERE state = OLD.state;
    UPDATE job_counts SET count = count + 1 WHERE state = NEW.state;
END;
CREATE TRIGGER job_deleted AFTER DELETE ON jobs BEGIN
    UPDATE job_counts SET count = count - 1 WHERE state = OLD.state;
END;

-- How many current results have each flag, and looked for it. The row with no code counts those
-- that have any flag, and all.
CREATE TABLE flag_counts (
    code TEXT PRIMARY KEY,
    raised INTEGER NOT NULL,
    looked_for INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
-- A row that is inserted here adds a job's findings to those counts, or takes them off.
CREATE VIEW counting (job_id, step) AS SELECT 0, 0 WHERE false;
CREATE TRIGGER count_flags INSTEAD OF INSERT ON counting BEGIN
    INSERT INTO flag_counts SELECT code, NEW.step * max(raised), NEW.step * max(looked_for) FROM (
        WITH job AS (SELECT * FROM jobs WHERE id = NEW.job_id AND state = 'analysed')
        SELECT '' AS code, flagged IS 1 AS raised, 1 AS looked_for FROM job
        UNION SELECT value ->> 'code', 1, 0 FROM job, json_each(findings, '$.flags')
        UNION SELECT value, 1, 0 FROM job, json_each(findings, '$.globes.flag_reasons')
        UNION SELECT value ->> 'code', 0, 1 FROM job, json_each(findings, '$.looked_for'))
    WHERE code NOT NULL GROUP BY code ON CONFLICT DO UPDATE
    SET raised = raised + excluded.raised, looked_for = looked_for + excluded.looked_for;
END;
CREATE TRIGGER result_added AFTER INSERT ON results WHEN NEW.state = 'current' BEGIN
    INSERT INTO counting VALUES (NEW.job_id, 1);
END;
CREATE TRIGGER result_moved AFTER UPDATE OF state ON results WHEN NEW.state != OLD.state BEGIN
    INSERT INTO counting VALUES (NEW.job_id, iif(NEW.state = 'current', 1, -1));
END;
CREATE TRIGGER result_deleted AFTER DELETE ON results WHEN OLD.state = 'current' BEGIN
    INSERT INTO counting VALUES (OLD.job_id, -1);
END;

-- Under a case's id, its patient ID and each accession number that its series have had, in lower
-- case and followed by two spaces. Only SQLite 3.42 or later can read it.
CREATE VIRTUAL TABLE names USING fts5 (text, tokenize = 'trigram case_sensitive 1', columnsize = 0);
INSERT INTO names (names, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE trigrams USING fts5vocab (names, instance);
-- A row that is inserted here adds an accession number to those of a case.
CREATE VIEW naming (case_id, accession) AS SELECT 0, '' WHERE false;
CREATE TRIGGER add_name INSTEAD OF INSERT ON naming BEGIN
    INSERT INTO names (rowid, text) SELECT id, lower(patient_id || '  ' || NEW.accession || '  ')
    FROM cases WHERE id = NEW.case_id AND NOT EXISTS (SELECT 1 FROM names WHERE rowid = id);
    UPDATE names SET text = text || lower(NEW.accession) || '  '
    WHERE rowid = NEW.case_id AND NOT instr(text, lower(NEW.accession));
END;
CREATE TRIGGER candidate_added AFTER INSERT ON candidates BEGIN
    INSERT INTO naming SELECT NEW.case_id, accession FROM series WHERE id = NEW.series_id;
END;
CREATE TRIGGER series_renumbered AFTER UPDATE OF accession ON series
    WHEN NEW.accession != OLD.accession BEGIN
    INSERT INTO naming SELECT case_id, NEW.accession FROM candidates WHERE series_id = NEW.id;
END;
CREATE TRIGGER case_deleted AFTER DELETE ON cases BEGIN
    DELETE FROM names WHERE rowid = OLD.id;
END;

-- The kinds of object that a destination does not take, from the config.
CREATE TABLE declined (
    destination TEXT NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (destination, kind)
) STRICT, WITHOUT ROWID;

-- It has its one row while the workers use the CPU because their device has failed.
CREATE TABLE fallback (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    cause TEXT NOT NULL,
    since TEXT NOT NULL DEFAULT (strftime('%FT%TZ'))
) STRICT;

-- The latest things that went wrong before an image was stored, and so belong to no case.
CREATE TABLE incidents (
    id INTEGER PRIMARY KEY,
    address TEXT NOT NULL,
    calling TEXT NOT NULL,                      -- empty if it is not known
    reason TEXT NOT NULL,
    times INTEGER NOT NULL,
    last_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ')),
    UNIQUE (address, calling, reason)
) STRICT;

-- The IDs between which each day's jobs lie. Days overlap if the clock was set back.
CREATE TABLE job_days (
    day TEXT PRIMARY KEY,
    first_id INTEGER NOT NULL,
    last_id INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TRIGGER job_dated AFTER INSERT ON jobs BEGIN
    INSERT INTO job_days VALUES (date(NEW.created_at), NEW.id, NEW.id)
    ON CONFLICT DO UPDATE SET last_id = NEW.id;
END;

-- These keep the age of a whole case. A try at a delivery that fails is no change.
CREATE TRIGGER job_touches AFTER UPDATE OF state ON jobs BEGIN
    UPDATE cases SET touched_at = unixepoch('subsec'), emptied = 0
    WHERE id = (SELECT whole_id FROM cases WHERE id = NEW.case_id);
END;
CREATE TRIGGER delivery_touches AFTER UPDATE OF state ON deliveries
    WHEN NEW.state IN ('delivered', 'cancelled') BEGIN
    UPDATE cases SET touched_at = unixepoch('subsec'), emptied = min(emptied, 1) WHERE id = (
        SELECT c.whole_id FROM results r JOIN cases c ON c.id = r.case_id WHERE r.id = NEW.result_id);
END;
