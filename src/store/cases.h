/* From a case's series to its one result. */
#pragma once

#include "db.h"

/* Takes the next step of this case, and of each other case of its patient, study and modality:
 * queues a job, publishes or withdraws. It is called after every change that could give them one,
 * and changes nothing when called again. */
void case_advance(Store *store, int64_t case_id);

/* Once a whole case has settled, makes again each result that cites it as it no longer stands. */
void case_review_citations(Store *store, int64_t whole);

/* Whether a job is queued or running. For a whole case, those of its single series count too. */
bool case_has_open_job(Store *store, int64_t case_id);

/* Whether a series of a whole case is not yet quiet. */
bool case_is_arriving(Store *store, int64_t whole);

/* Has its result go to these destinations too, an array of names. */
void case_add_replies(Store *store, int64_t case_id, const json_t *destinations);

/* For an image that a fetch has brought. Unless the study has work in hand, what follows goes to
 * the back of the queue, and the destinations that it had are muted: nothing more is sent there. */
void case_note_fetched(Store *store, int64_t whole);

/* For a fetched image that has a corrected identity, and so is about to leave another case. That
 * case's destinations come along, muted unless it still owes them an answer. */
void case_inherit_replies(Store *store, int64_t whole, int64_t left);

/* For any other image that no rule skips, which undoes the muting. */
void case_note_live(Store *store, int64_t whole);

void case_unmute(Store *store, int64_t case_id);
