#include "schema.h"

enum {
    APPLICATION_ID = 0x4f524244 /* "ORBD" */
};

// clang-format off
/* Step N takes a database from version N to N + 1. A released step never changes.
 * docs/schema.sql shows and describes what they add up to. */
static const char *const MIGRATIONS[] = {R"sql(
CREATE TABLE cases (
    id INTEGER PRIMARY KEY,
    study_uid TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    modality TEXT NOT NULL,
    only_series_uid TEXT NOT NULL DEFAULT '',
    priority INTEGER NOT NULL DEFAULT 0,
    study_date TEXT NOT NULL,
    reassigned INTEGER NOT NULL DEFAULT 0,
    UNIQUE (study_uid, patient_id, modality, only_series_uid)
) STRICT;

CREATE TABLE replies (
    case_id INTEGER NOT NULL REFERENCES cases,
    destination TEXT NOT NULL,
    PRIMARY KEY (case_id, destination)
) STRICT, WITHOUT ROWID;

CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    case_id INTEGER NOT NULL REFERENCES cases,
    state TEXT NOT NULL DEFAULT 'receiving',
    revision INTEGER NOT NULL DEFAULT 0,
    arrivals INTEGER NOT NULL DEFAULT 0,
    accession TEXT NOT NULL,
    description TEXT NOT NULL
) STRICT;
CREATE INDEX series_receiving ON series (id) WHERE state = 'receiving';

CREATE TABLE instances (
    id INTEGER PRIMARY KEY,
    series_id INTEGER NOT NULL REFERENCES series,
    case_id INTEGER NOT NULL REFERENCES cases,
    added_in INTEGER NOT NULL,
    removed_in INTEGER,
    sop_uid TEXT NOT NULL,
    sop_class_uid TEXT NOT NULL,
    file TEXT UNIQUE,
    sha256 TEXT NOT NULL,
    localizer INTEGER NOT NULL,
    derived INTEGER NOT NULL,
    thickness_mm REAL,
    source TEXT NOT NULL,
    received_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ'))
) STRICT;
CREATE UNIQUE INDEX instances_current ON instances (sop_uid) WHERE removed_in IS NULL;
CREATE INDEX instances_of_series ON instances (series_id, case_id);

CREATE TABLE candidates (
    series_id INTEGER NOT NULL REFERENCES series,
    case_id INTEGER NOT NULL REFERENCES cases,
    job_id INTEGER REFERENCES jobs,
    passed_over TEXT,
    PRIMARY KEY (series_id, case_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX candidates_of_case ON candidates (case_id);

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
    findings TEXT,
    replaces_id INTEGER REFERENCES results,
    result_id INTEGER REFERENCES results,
    created_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ'))
) STRICT;
CREATE UNIQUE INDEX jobs_one_at_a_time ON jobs (case_id) WHERE state IN ('queued', 'running');
CREATE INDEX jobs_queue ON jobs (priority DESC, id) WHERE state = 'queued';
CREATE INDEX jobs_by_accession ON jobs (accession);

CREATE TABLE attempts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job_id INTEGER NOT NULL REFERENCES jobs,
    outcome TEXT,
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

CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    case_id INTEGER NOT NULL REFERENCES cases,
    job_id INTEGER NOT NULL REFERENCES jobs,
    series_id INTEGER NOT NULL REFERENCES series,
    revision INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'current',
    published_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ'))
) STRICT;
CREATE UNIQUE INDEX results_one_current ON results (case_id) WHERE state = 'current';
CREATE INDEX results_of_case ON results (case_id);
CREATE INDEX results_of_series ON results (series_id);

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
    unconfirmed INTEGER NOT NULL DEFAULT 0,
    turn INTEGER AS (max(unconfirmed / 3, tries / 10)),
    detail TEXT,
    delivered_at TEXT,
    UNIQUE (result_id, destination, object_id)
) STRICT;
CREATE INDEX deliveries_by_state ON deliveries (state, destination, turn);

CREATE TABLE destination_problems (
    destination TEXT PRIMARY KEY,
    problem TEXT NOT NULL,
    since TEXT NOT NULL DEFAULT (strftime('%FT%TZ'))
) STRICT;

CREATE TABLE moves (kind TEXT, old TEXT, new TEXT, PRIMARY KEY (kind, old, new)) WITHOUT ROWID;
INSERT INTO moves VALUES
    ('series', 'receiving', 'receiving'), ('series', 'receiving', 'quiet'),
    ('series', 'quiet', 'receiving'),
    ('job', 'queued', 'running'), ('job', 'queued', 'skipped'), ('job', 'queued', 'superseded'),
    ('job', 'running', 'queued'), ('job', 'running', 'analysed'), ('job', 'running', 'skipped'),
    ('job', 'running', 'failed'), ('job', 'running', 'superseded'),
    ('result', 'current', 'replaced'), ('result', 'current', 'withdrawn'),
    ('result', 'current', 'current'), ('result', 'withdrawn', 'current'),
    ('delivery', 'pending', 'sending'), ('delivery', 'pending', 'cancelled'),
    ('delivery', 'sending', 'delivered'), ('delivery', 'sending', 'pending'),
    ('delivery', 'sending', 'held'),
    ('delivery', 'held', 'pending'), ('delivery', 'held', 'cancelled'),
    ('delivery', 'cancelled', 'pending');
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
)sql", R"sql(
ALTER TABLE cases ADD whole_id INTEGER;
ALTER TABLE cases ADD touched_at REAL NOT NULL DEFAULT 0;
ALTER TABLE cases ADD emptied INTEGER NOT NULL DEFAULT 0;
UPDATE cases SET whole_id = id, touched_at = unixepoch();
CREATE INDEX cases_of_whole ON cases (whole_id);
CREATE INDEX cases_by_age ON cases (touched_at) WHERE only_series_uid = '';
CREATE INDEX cases_with_images ON cases (touched_at) WHERE only_series_uid = '' AND NOT emptied;
CREATE TRIGGER job_touches AFTER UPDATE OF state ON jobs BEGIN
    UPDATE cases SET touched_at = unixepoch('subsec'), emptied = 0
    WHERE id = (SELECT whole_id FROM cases WHERE id = NEW.case_id);
END;
CREATE TRIGGER delivery_touches AFTER UPDATE OF state ON deliveries BEGIN
    UPDATE cases SET touched_at = unixepoch('subsec') WHERE id = (
        SELECT c.whole_id FROM results r JOIN cases c ON c.id = r.case_id WHERE r.id = NEW.result_id);
END;

ALTER TABLE instances RENAME localizer TO auxiliary;
ALTER TABLE instances RENAME derived TO traits;
ALTER TABLE instances ADD pixel_mm REAL;

ALTER TABLE candidates ADD analyses INTEGER NOT NULL DEFAULT 3;
ALTER TABLE candidates ADD exclusion TEXT;

ALTER TABLE jobs ADD analyses INTEGER NOT NULL DEFAULT 3;
ALTER TABLE jobs ADD incomplete INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD head INTEGER;
UPDATE jobs SET head = 0 WHERE state IN ('skipped', 'failed');
ALTER TABLE jobs ADD explaining TEXT;
ALTER TABLE jobs ADD notice_tries INTEGER NOT NULL DEFAULT 0;
INSERT INTO moves VALUES
    ('job', 'skipped', 'queued'), ('job', 'failed', 'queued'), ('delivery', 'pending', 'delivered');

ALTER TABLE deliveries ADD priority INTEGER NOT NULL DEFAULT 0;
DROP INDEX deliveries_by_state;
CREATE INDEX deliveries_by_state ON deliveries (state, destination, turn, priority DESC);

CREATE TABLE declined (
    destination TEXT NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (destination, kind)
) STRICT, WITHOUT ROWID;

CREATE INDEX series_of_case ON series (case_id);
CREATE INDEX instances_of_case ON instances (case_id);
CREATE INDEX candidates_of_job ON candidates (job_id);
CREATE INDEX jobs_of_case ON jobs (case_id);
CREATE INDEX jobs_of_series ON jobs (series_id);
CREATE INDEX jobs_of_result ON jobs (result_id);
CREATE INDEX jobs_replacing ON jobs (replaces_id);
CREATE INDEX objects_of_attempt ON objects (attempt_id);
CREATE INDEX results_of_job ON results (job_id);
CREATE INDEX deliveries_of_object ON deliveries (object_id);
)sql", R"sql(
CREATE TABLE fallback (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    cause TEXT NOT NULL,
    since TEXT NOT NULL DEFAULT (strftime('%FT%TZ'))
) STRICT;
)sql", R"sql(
CREATE TABLE incidents (
    id INTEGER PRIMARY KEY,
    address TEXT NOT NULL,
    calling TEXT NOT NULL,
    reason TEXT NOT NULL,
    times INTEGER NOT NULL,
    last_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ')),
    UNIQUE (address, calling, reason)
) STRICT;
)sql", R"sql(
DROP INDEX jobs_by_accession;
CREATE INDEX jobs_by_accession ON jobs (accession COLLATE NOCASE);
CREATE INDEX jobs_by_state ON jobs (state);

CREATE TABLE job_days (
    day TEXT PRIMARY KEY,
    first_id INTEGER NOT NULL,
    last_id INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
INSERT INTO job_days SELECT date(created_at), min(id), max(id) FROM jobs GROUP BY 1;
CREATE TRIGGER job_dated AFTER INSERT ON jobs BEGIN
    INSERT INTO job_days VALUES (date(NEW.created_at), NEW.id, NEW.id)
    ON CONFLICT DO UPDATE SET last_id = NEW.id;
END;
)sql", R"sql(
ALTER TABLE instances RENAME sha256 TO digest;
)sql", R"sql(
ALTER TABLE instances ADD place INTEGER;
ALTER TABLE instances ADD labels INTEGER;
ALTER TABLE instances ADD number REAL;
ALTER TABLE instances ADD multiframe INTEGER;
DROP INDEX instances_current;
CREATE INDEX instances_current ON instances (sop_uid) WHERE removed_in IS NULL;
CREATE INDEX instances_in_place ON instances (series_id, place) WHERE removed_in IS NULL;

ALTER TABLE series ADD mixed_in INTEGER NOT NULL DEFAULT 0;
UPDATE series SET mixed_in = revision WHERE id IN (SELECT c.series_id FROM candidates c
    JOIN jobs j ON j.id = c.job_id WHERE j.reason LIKE '%more than one patient%');

ALTER TABLE series ADD series_uid TEXT AS (rtrim(uid));

DROP INDEX cases_by_age;
CREATE INDEX cases_by_age ON cases (touched_at) WHERE only_series_uid = '' AND emptied < 2;
DROP TRIGGER delivery_touches;
CREATE TRIGGER delivery_touches AFTER UPDATE OF state ON deliveries
    WHEN NEW.state IN ('delivered', 'cancelled') BEGIN
    UPDATE cases SET touched_at = unixepoch('subsec'), emptied = min(emptied, 1) WHERE id = (
        SELECT c.whole_id FROM results r JOIN cases c ON c.id = r.case_id WHERE r.id = NEW.result_id);
END;
)sql", R"sql(
ALTER TABLE jobs RENAME explaining TO notice_for;

ALTER TABLE cases ADD fetched INTEGER NOT NULL DEFAULT 0;
ALTER TABLE replies ADD muted INTEGER NOT NULL DEFAULT 0;
INSERT INTO moves VALUES ('delivery', 'delivered', 'pending');
CREATE TABLE fetches (
    study_uid TEXT PRIMARY KEY,
    pacs TEXT NOT NULL,
    reply_to TEXT NOT NULL,
    objects INTEGER,
    begun_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ')),
    open_until INTEGER NOT NULL,
    moves INTEGER NOT NULL DEFAULT 1,
    arrived INTEGER NOT NULL DEFAULT 0,
    complete INTEGER NOT NULL DEFAULT 0,
    marked INTEGER NOT NULL,
    presumed INTEGER NOT NULL DEFAULT 0,
    withheld TEXT NOT NULL DEFAULT '[]'
) STRICT, WITHOUT ROWID;
CREATE INDEX fetches_by_age ON fetches (begun_at);

CREATE VIEW replacements AS
    SELECT r.id AS result_id, CASE r.state
        WHEN 'replaced' THEN (SELECT max(id) FROM jobs
            WHERE result_id = (SELECT max(id) FROM results WHERE case_id = r.case_id))
        WHEN 'current' THEN (SELECT max(j.id) FROM results same
            CROSS JOIN jobs j ON j.replaces_id = same.id CROSS JOIN results new ON new.job_id = j.id
            WHERE same.job_id = r.job_id AND EXISTS (SELECT 1 FROM deliveries a CROSS JOIN
                deliveries b USING (destination) WHERE a.result_id = r.id AND b.result_id = new.id))
        END AS job_id FROM results r;
)sql", R"sql(
CREATE TABLE baselines (
    job_id INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    id_digest TEXT NOT NULL,
    taken TEXT NOT NULL,
    baseline TEXT NOT NULL,
    prior TEXT,
    prior_id INTEGER,
    prior_withdrawn INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX baselines_of_prior ON baselines (prior_id) WHERE prior_id NOT NULL;
CREATE INDEX baselines_of_id ON baselines (id_digest, taken);

ALTER TABLE cases ADD disowned INTEGER NOT NULL DEFAULT 0;
UPDATE cases AS c SET disowned = 1 WHERE only_series_uid = '' AND EXISTS (SELECT 1 FROM cases
    WHERE study_uid = c.study_uid AND modality = c.modality AND only_series_uid = ''
    AND id > c.id AND NOT reassigned);
)sql", R"sql(
CREATE TABLE flag_counts (
    code TEXT PRIMARY KEY,
    raised INTEGER NOT NULL,
    looked_for INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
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
INSERT INTO counting SELECT job_id, 1 FROM results WHERE state = 'current';
)sql", R"sql(
CREATE INDEX jobs_flagged ON jobs (case_id) WHERE flagged;
CREATE VIRTUAL TABLE names USING fts5 (text, tokenize = 'trigram case_sensitive 1', columnsize = 0);
INSERT INTO names (names, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE trigrams USING fts5vocab (names, instance);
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
INSERT INTO names (rowid, text)
    SELECT c.id, lower(patient_id) || '  ' || lower(group_concat(DISTINCT accession)) || '  '
    FROM cases c CROSS JOIN candidates a ON a.case_id = c.id
    CROSS JOIN series s ON s.id = a.series_id GROUP BY c.id;
)sql"};

/* In the writer's memory: the tables of early.c, and views that name what several statements ask.
 * CROSS JOIN and + keep SQLite from starting at all the rows that are in some state. */
static const char TEMPORARY[] = R"sql(
-- The series that nobody is sending, though they are not yet quiet.
CREATE TEMP TABLE closed_series (
    series_id INTEGER PRIMARY KEY,
    arrivals INTEGER NOT NULL,
    whole_id INTEGER NOT NULL,
    predicted INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX closed_of_whole ON closed_series (whole_id);

CREATE TEMP TABLE early (
    attempt INTEGER PRIMARY KEY,
    whole_id INTEGER NOT NULL,
    case_id INTEGER NOT NULL,
    series_id INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    worker_order TEXT NOT NULL,
    result TEXT,                                -- NULL while it runs
    dropped INTEGER NOT NULL DEFAULT 0,
    started_at TEXT NOT NULL DEFAULT (strftime('%FT%TZ')),
    ended_at TEXT
) STRICT;
CREATE INDEX early_of_series ON early (series_id);

-- The series that brought a worker down, which wait for their jobs.
CREATE TEMP TABLE faulted (
    series_id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    whole_id INTEGER NOT NULL
) STRICT;

CREATE TEMP VIEW open_jobs AS
    SELECT c.whole_id, c.id AS case_id, j.id, series_id, revision, state, j.priority, notice_for
    FROM cases c CROSS JOIN jobs j ON j.case_id = c.id WHERE +state IN ('queued', 'running');

CREATE TEMP VIEW unsent_deliveries AS
    SELECT c.whole_id, d.state, d.turn FROM cases c CROSS JOIN results r ON r.case_id = c.id
    CROSS JOIN deliveries d ON d.result_id = r.id WHERE d.state NOT IN ('delivered', 'cancelled');

CREATE TEMP VIEW deleted_images AS
    SELECT series_id FROM instances WHERE removed_in IS NULL AND +file IS NULL;

-- Those of the results that no other has replaced. A result may be kept though its series has
-- changed; it then counts only if no image has come with other labels than those it was made from.
CREATE TEMP VIEW standing_baselines AS
    SELECT c.whole_id, b.job_id, j.revision, b.taken, b.baseline
    FROM cases c CROSS JOIN results r ON r.case_id = c.id
    CROSS JOIN series s ON s.id = r.series_id CROSS JOIN jobs j ON j.result_id = r.id
    CROSS JOIN baselines b ON b.job_id = j.id
    WHERE +r.state = 'current' AND (SELECT job_id FROM replacements WHERE result_id = r.id) IS NULL
    AND r.revision = s.revision AND NOT (SELECT disowned FROM cases WHERE id = c.whole_id)
    AND (EXISTS (SELECT 1 FROM jobs WHERE result_id = r.id AND revision = s.revision)
        OR NOT EXISTS (SELECT 1 FROM instances WHERE series_id = s.id AND removed_in IS NULL
            AND added_in > j.revision AND labels IS NOT (SELECT labels FROM instances
                WHERE series_id = s.id AND added_in <= j.revision ORDER BY id DESC LIMIT 1)));

-- The results whose latest job cites a prior that no longer stands.
CREATE TEMP VIEW void_comparisons AS
    SELECT result_id FROM jobs j CROSS JOIN baselines ON job_id = j.id
    WHERE prior_withdrawn AND j.id = (SELECT max(id) FROM jobs WHERE result_id = j.result_id);

-- A series counts for every whole case that has had an image of it.
CREATE TEMP VIEW arriving_series AS
    SELECT i.case_id AS whole_id, s.case_id AS present_whole_id
    FROM series s CROSS JOIN instances i ON i.series_id = s.id WHERE s.state = 'receiving';

-- The series that consist of one slice.
CREATE TEMP VIEW lone_slices AS
    SELECT s.id, s.case_id, s.state, traits, thickness_mm, pixel_mm
    FROM series s CROSS JOIN instances i ON i.id = (SELECT max(id) FROM (SELECT id FROM instances
        WHERE series_id = s.id AND removed_in IS NULL LIMIT 2) HAVING count(*) = 1)
    WHERE place != 0 AND NOT auxiliary AND NOT multiframe;
)sql";
// clang-format on

static const int VERSION = G_N_ELEMENTS(MIGRATIONS);

int schema_version(Store *store)
{
    int version = (int)db_int(store, "PRAGMA user_version");
    bool empty = version == 0 && db_int(store, "SELECT count(*) FROM sqlite_schema") == 0;
    if (!empty && (version < 1 || db_int(store, "PRAGMA application_id") != APPLICATION_ID))
        db_fail(store, "this is not a database of orbitd");
    else if (version > VERSION)
        db_fail(store, "a newer orbitd wrote this database (version %d; this program knows %d)",
                version, VERSION);
    return CLAMP(version, 0, VERSION);
}

bool schema_is_old(Store *store)
{
    return schema_version(store) < VERSION;
}

void schema_expect_current(Store *store)
{
    if (schema_is_old(store))
        db_fail(store, "this database is not up to date; start 'orbitd serve' first");
}

void schema_expect_whole(Store *store, const char *table)
{
    g_autoptr(json_t) row =
        table ? db_row(store, "SELECT * FROM pragma_integrity_check(?)", DB_TEXT(table))
              : db_row(store, "PRAGMA quick_check(1)");
    const char *verdict = json_member_text(row, table ? "integrity_check" : "quick_check");
    if (row && g_strcmp0(verdict, "ok") != 0)
        db_fail(store, "the database is damaged: %s", verdict);
}

void schema_stamp(Store *store, int version)
{
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, version);
    db_script(store, stamp);
}

void schema_migrate_to(Store *store, int target)
{
    for (int version = schema_version(store); version < target && !store->failure; version++) {
        db_script(store, MIGRATIONS[version]);
        schema_stamp(store, version + 1);
    }
}

json_t *schema_migrate(Store *store, const json_t *nothing G_GNUC_UNUSED)
{
    schema_migrate_to(store, VERSION);
    db_script(store, TEMPORARY);
    return NULL;
}
