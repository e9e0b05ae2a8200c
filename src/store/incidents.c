#include "db.h"
#include "orbitd/store/operations.h"

enum {
    INCIDENT_LIMIT = 200
};

/* A repeat takes the place of its row, so that a sender that keeps trying pushes out no other. */
json_t *store_note_incident(Store *store, const json_t *incident)
{
    db_run(store,
           "REPLACE INTO incidents (address, calling, reason, times) VALUES (?1, ?2, ?3, 1 +"
           " (SELECT coalesce(sum(times), 0) FROM incidents"
           "  WHERE (address, calling, reason) = (?1, ?2, ?3)))",
           DB_MEMBER(incident, "address"), DB_MEMBER(incident, "calling"),
           DB_MEMBER(incident, "reason"));
    db_run(store,
           "DELETE FROM incidents WHERE id <= (SELECT id FROM incidents ORDER BY id DESC"
           " LIMIT 1 OFFSET ?)",
           DB_INT(INCIDENT_LIMIT));
    return NULL;
}
