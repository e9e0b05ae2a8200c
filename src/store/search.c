/* The indexes only narrow the cases down, and FITS decides. */
#include "search.h"

enum {
    TRIGRAM = 3,
    MOST_TRIGRAMS = 64, /* a text that begins more is so common that the newest cases have it */
    FEW_FLAGGED = 2000, /* these are read sooner than the cases of a common text */
};

#define FITS                                                                                       \
    " EXISTS (SELECT 1 FROM candidates a CROSS JOIN series s ON s.id = a.series_id"                \
    "  WHERE a.case_id = c.id AND (:search IS NULL OR :search IN (study_uid, series_uid)"          \
    "  OR instr(lower(patient_id), lower(:search)) OR instr(lower(s.accession), lower(:search))))" \
    " AND (:flagged IS NOT true OR EXISTS (SELECT 1 FROM results r"                                \
    "  CROSS JOIN jobs j ON j.result_id = r.id WHERE r.case_id = c.id AND j.flagged"               \
    "  AND r.state = 'current'"                                                                    \
    "  AND (SELECT job_id FROM replacements WHERE result_id = r.id) IS NULL))"

#define PHRASE(text) "'\"' || replace(" text ", '\"', '\"\"') || '\"'"

/* A query for every case whose names may hold the text, or NULL if that is no help. A text too
 * short for the index begins some of its trigrams, since a case's names end in two spaces. */
static json_t *make_query(Store *store, const char *text)
{
    if (g_utf8_strlen(text, -1) >= TRIGRAM)
        return db_row(store, "SELECT " PHRASE("lower(?)") " AS query", DB_TEXT(text));
    return db_row(
        store,
        "WITH RECURSIVE begun (term) AS (SELECT lower(?1) UNION ALL SELECT (SELECT term FROM"
        "  trigrams t WHERE t.term >= begun.term || char(1) LIMIT 1) FROM begun"
        "  WHERE instr(term, lower(?1)) = 1 LIMIT ?2)"
        " SELECT group_concat(" PHRASE(
            "term") ", ' OR ') AS query FROM begun"
                    " WHERE instr(term, lower(?1)) = 1 HAVING count(*) < ?2",
        DB_TEXT(text), DB_INT(MOST_TRIGRAMS));
}

json_t *search_cases(Store *store, const json_t *request)
{
    const char *text = json_member_text(request, "search") ?: "";
    const bool flagged = json_member_flag(request, "flagged");
    const bool few =
        flagged &&
        !db_int(store,
                "SELECT case_id FROM jobs INDEXED BY jobs_flagged WHERE flagged LIMIT 1 OFFSET ?",
                DB_INT(FEW_FLAGGED));
    g_autoptr(json_t) query = *text && !few ? make_query(store, text) : NULL;
    if (query)
        return db_rows(
            store,
            "SELECT id FROM cases c WHERE id IN (SELECT * FROM (SELECT c.id FROM names"
            "  CROSS JOIN cases c ON c.id = names.rowid WHERE names MATCH ? AND" FITS
            "  ORDER BY names.rowid DESC LIMIT :limit)"
            " UNION SELECT id FROM cases WHERE study_uid = :search"
            " UNION SELECT a.case_id FROM series s CROSS JOIN candidates a ON a.series_id = s.id"
            "  WHERE uid IN (:search, :search || ' '))"
            " AND" FITS " ORDER BY id DESC LIMIT :limit",
            DB_MEMBER(query, "query"), DB_MEMBERS(request));
    if (flagged)
        return db_rows(store,
                       "SELECT DISTINCT f.case_id AS id FROM jobs f INDEXED BY jobs_flagged"
                       " CROSS JOIN cases c ON c.id = f.case_id WHERE f.flagged AND" FITS
                       " ORDER BY f.case_id DESC LIMIT :limit",
                       DB_MEMBERS(request));
    return db_rows(store, "SELECT id FROM cases c WHERE" FITS " ORDER BY id DESC LIMIT :limit",
                   DB_MEMBERS(request));
}
