#include "priors.h"

#include "orbitd/base/durable.h"
#include "orbitd/proc/message.h"

#include <sys/random.h>

enum {
    KEY_BYTES = 32,
    KEY_CHARACTERS = 44, /* in Base64 */
    MOST_JOBS = 200,     /* an ID may be one that a site gives to every unknown patient */
};

static bool make_key(const char *path, GError **error)
{
    guchar bytes[KEY_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return error_set_errno(error, "cannot get random bytes for %s", path);
    g_autofree char *key = g_base64_encode(bytes, sizeof bytes);
    return durable_write(path, key, strlen(key), error);
}

/* It is no part of the database, which has the IDs: with both, one could try every birth date. */
bool priors_open_key(Store *store, GError **error)
{
    g_autofree char *path = g_build_filename(store->folder, "patients.key", NULL);
    if ((!g_file_test(path, G_FILE_TEST_EXISTS) && !make_key(path, error)) ||
        !g_file_get_contents(path, &store->key, NULL, error))
        return false;
    return (strlen(store->key) == KEY_CHARACTERS && g_str_is_ascii(store->key)) ||
           error_set(error, ERROR_IO,
                     "%s is damaged; restore it, or delete it and do without the priors so far",
                     path);
}

static int64_t whole_of(Store *store, int64_t job)
{
    return db_int(store,
                  "SELECT whole_id FROM jobs j JOIN cases c ON c.id = case_id WHERE j.id = ?",
                  DB_INT(job));
}

static char *digest_id(Store *store, int64_t whole)
{
    g_autoptr(json_t) row =
        db_row(store, "SELECT patient_id FROM cases WHERE id = ?", DB_INT(whole));
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)store->key, KEY_CHARACTERS,
                                     json_member_text(row, "patient_id") ?: "", -1);
}

/* Those that are known to be no earlier are left out, since a change in what is on offer costs an
 * early analysis. A date that is written loosely is left to the worker. */
static json_t *list_earlier_studies(Store *store, int64_t whole)
{
    g_autofree char *id = digest_id(store, whole);
    g_autoptr(json_t) own = db_row(store,
                                   "SELECT study_date, priority, iif(length(study_date) = 8"
                                   " AND study_date NOT GLOB '*[^0-9]*', study_date, '9') || '9' "
                                   "AS end FROM cases WHERE id = ?",
                                   DB_INT(whole));
    return db_rows(store,
                   "SELECT DISTINCT whole_id AS id FROM (SELECT job_id FROM baselines"
                   "  WHERE id_digest = ? AND taken < :end ORDER BY taken DESC LIMIT ?)"
                   " CROSS JOIN jobs j ON j.id = job_id CROSS JOIN cases c ON c.id = j.case_id"
                   " WHERE c.study_date != :study_date OR c.priority < :priority",
                   DB_TEXT(id), DB_INT(MOST_JOBS), DB_MEMBERS(own));
}

static void add_baselines(json_t *baselines, json_t *rows)
{
    EACH_JSON (row, rows) {
        json_t *baseline = json_loads(json_member_text(row, "baseline"), 0, NULL);
        json_object_set(baseline, "job", json_object_get(row, "job_id"));
        json_array_append_new(baselines, baseline);
    }
    json_decref(rows);
}

/* Of equals the worker takes the first, which has the tracking UIDs that were sent. What the case
 * cites already comes too, so that a rerun finds the same after that prior has expired. */
json_t *priors_offer(Store *store, int64_t whole)
{
    g_autoptr(json_t) baselines = json_array();
    g_autoptr(json_t) studies = list_earlier_studies(store, whole);
    EACH_JSON (study, studies)
        add_baselines(baselines, db_rows(store,
                                         "SELECT job_id, baseline FROM standing_baselines"
                                         " WHERE whole_id = :id ORDER BY job_id",
                                         DB_MEMBERS(study)));
    add_baselines(baselines,
                  db_rows(store,
                          "SELECT DISTINCT prior_id AS job_id, prior AS baseline FROM cases c"
                          " CROSS JOIN results r ON r.case_id = c.id CROSS JOIN jobs j"
                          " ON j.result_id = r.id CROSS JOIN baselines b ON b.job_id = j.id"
                          " WHERE whole_id = ? AND +r.state = 'current' AND prior NOT NULL"
                          " AND NOT prior_withdrawn",
                          DB_INT(whole)));
    return MESSAGE(priors, .holder = "node", .key = store->key, .baselines = baselines,
                   .dated = true);
}

int64_t priors_keep(Store *store, int64_t job, const json_t *result)
{
    if (!json_is_object(json_object_get(result, "baseline")))
        return 0;
    g_autofree char *id = digest_id(store, whole_of(store, job));
    return whole_of(
        store, db_int(store,
                      "INSERT INTO baselines (job_id, id_digest, taken, baseline, prior, prior_id)"
                      " VALUES (?, ?, :baseline ->> 'taken', :baseline, :prior, :prior ->> 'job')"
                      " RETURNING prior_id",
                      DB_INT(job), DB_TEXT(id), DB_MEMBERS(result)));
}

/* Each analysis draws new tracking UIDs. */
#define VALUES_IN(baseline)                                                                        \
    "(SELECT json_group_array(atom) FROM json_tree(" baseline ", '$.outlines')"                    \
    " WHERE key != 'tracking_uid')"

/* Other values from the very same images come of other models or more analyses, and do not make
 * the cited ones wrong. */
json_t *priors_review(Store *store, int64_t whole)
{
    return db_rows(
        store,
        "UPDATE baselines AS b SET prior_withdrawn = NOT prior_withdrawn WHERE prior_id IN"
        " (SELECT j.id FROM cases c CROSS JOIN jobs j ON j.case_id = c.id WHERE whole_id = ?1)"
        " AND prior_withdrawn = EXISTS (SELECT 1 FROM standing_baselines s WHERE whole_id = ?1"
        "  AND s.baseline ->> 'patient' = b.prior ->> 'patient'"
        "  AND s.taken = b.prior ->> 'taken'"
        "  AND s.baseline ->> 'series_uid' IS b.prior ->> 'series_uid'"
        "  AND (s.revision = (SELECT revision FROM jobs WHERE id = b.prior_id)"
        "   OR " VALUES_IN("s.baseline") " = " VALUES_IN(
            "b.prior") "))"
                       " RETURNING (SELECT case_id FROM jobs WHERE id = job_id) AS case_id",
        DB_INT(whole));
}

bool priors_call_for_new_job(Store *store, int64_t job)
{
    return db_int(store,
                  "SELECT 1 FROM baselines JOIN jobs j ON j.id = job_id WHERE job_id = ?"
                  " AND prior_withdrawn AND NOT EXISTS"
                  " (SELECT 1 FROM deleted_images WHERE series_id = j.series_id)",
                  DB_INT(job));
}
