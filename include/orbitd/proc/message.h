/* Every message between the processes. Its struct, its encoder and its decoder come from its one
 * entry below. On the way it is a JSON object with these members, and its name as "type". */
#pragma once

#include "orbitd/base/error.h"
#include "orbitd/base/json.h"

/* The kinds of member. One that is absent or null reads as NULL, 0, false or NAN. */
typedef const char *MessageTEXT;  /* UTF-8 */
typedef const char *MessagePROSE; /* any bytes, for people: they are made printable */
typedef const char *MessageNAME;  /* of a file, with no folder */
typedef int64_t MessageINT;
typedef double MessageREAL;
typedef bool MessageFLAG;
typedef const json_t *MessageTEXTS; /* an array of TEXT */
typedef const json_t *MessageNAMES; /* an array of NAME */
typedef const json_t *MessageJSON;  /* any value */

// clang-format off
#define MESSAGES(M, MUST, MAY)                                                                     \
    /* From a child that cannot start, or from the daemon to a command that it cannot obey. */     \
    M(error, MUST(PROSE, message))                                                                 \
    /* From a receiver or the header reader that can take work. `problem` ended the last. */       \
    M(free, MAY(PROSE, problem))                                                                   \
                                                                                                   \
    /* With a worker. pipeline.h explains a job's members. `retry`: the machine is at fault. */    \
    M(start, MUST(TEXT, device) MAY(INT, threads) MAY(INT, worker) MAY(JSON, models)               \
      MAY(TEXTS, flags_off))                                                                       \
    M(ready, MUST(TEXT, device) MAY(JSON, models))                                                 \
    M(job, MUST(TEXTS, files) MAY(TEXT, out) MAY(FLAG, orbits) MAY(FLAG, masses)                   \
      MAY(FLAG, heads_only) MAY(JSON, replaces) MAY(JSON, notice) MAY(JSON, earlier)               \
      MAY(TEXT, nifti_modality) MAY(FLAG, label_maps) MAY(FLAG, meshes) MAY(JSON, priors))         \
    M(result, MUST(TEXT, outcome) MAY(TEXT, reason) MAY(FLAG, retry) MAY(JSON, head)               \
      MAY(INT, globes_measured) MAY(FLAG, flagged) MAY(TEXT, fingerprint) MAY(JSON, objects)       \
      MAY(JSON, result) MAY(JSON, baseline) MAY(JSON, prior))                                      \
    /* Parts of those, which need no "type". */                                                    \
    M(model, MUST(TEXT, name) MUST(TEXT, version) MAY(TEXT, refusals))                             \
    M(replaces, MUST(TEXT, study_uid) MUST(TEXT, series_uid) MUST(TEXT, sop_class_uid)             \
      MUST(TEXT, sop_instance_uid) MAY(INT, updates))                                              \
    /* `holder` is "node" or "run". `dated`: result.json may give the prior's date. */             \
    M(priors, MUST(TEXT, holder) MUST(TEXT, key) MUST(JSON, baselines) MUST(FLAG, dated))          \
    M(notice, MUST(TEXT, cause) MUST(TEXT, reason))                                                \
    M(object, MUST(TEXT, kind) MUST(NAME, file) MUST(TEXT, series_uid) MUST(TEXT, sop_class_uid)   \
      MUST(TEXT, sop_instance_uid))                                                                \
                                                                                                   \
    /* To a receiver, with a socket. It brings the caller's request, and gets the decision. */     \
    M(serve, MUST(TEXT, data_dir) MUST(INT, min_free_mb) MUST(INT, idle_seconds)                   \
      MUST(INT, object_mb) MAY(JSON, tls) MAY(FLAG, busy))                                         \
    M(request, MUST(TEXT, calling) MUST(TEXT, called) MUST(FLAG, tls) MAY(TEXT, certificate))      \
    M(decision, MUST(FLAG, accepted) MUST(FLAG, manual) MUST(INT, rejection))                      \
    /* From it, as an object begins: into a spool file, with those made ahead, or into none. */    \
    M(transfer, MUST(NAME, file) MUST(NAMES, spares))                                              \
    M(discarding, )                                                                                \
    /* As it ends. Only an instance is answered; store_add_instance() takes its members. */        \
    M(declined, MUST(PROSE, reason) MUST(FLAG, disk))                                              \
    M(dropped, )                                                                                   \
    M(instance, MUST(TEXT, digest) MUST(TEXT, sop_class_uid) MUST(TEXT, modality)                  \
      MUST(TEXT, sop_uid) MUST(TEXT, series_uid) MUST(TEXT, study_uid) MUST(TEXT, patient_id)      \
      MUST(TEXT, accession) MUST(TEXT, study_date) MUST(TEXT, study_time) MUST(TEXT, description)  \
      MUST(TEXT, study_description) MUST(TEXT, body_part) MAY(TEXT, skip_reason)                   \
      MUST(INT, traits) MAY(REAL, thickness_mm) MAY(REAL, pixel_mm) MUST(INT, place)               \
      MUST(INT, labels) MAY(REAL, number) MUST(FLAG, multiframe) MAY(PROSE, originator))           \
    M(stored, MUST(FLAG, duplicate) MAY(PROSE, error))                                             \
    M(echo, )                                                                                      \
                                                                                                   \
    /* To a sender, each before its answer. An association that does not open is `closed`. */      \
    M(open, MUST(TEXT, calling) MUST(TEXT, called) MUST(TEXT, host) MUST(INT, port)                \
      MAY(JSON, tls) MAY(TEXTS, classes))                                                          \
    M(open_web, MUST(TEXT, url) MAY(TEXT, token_file) MAY(JSON, tls))                              \
    M(opened, )                                                                                    \
    M(send, MUST(TEXT, path) MUST(TEXT, sop_class_uid) MUST(TEXT, sop_instance_uid))               \
    M(sent, MUST(TEXT, verdict) MAY(PROSE, detail))                                                \
    M(close, )                                                                                     \
    M(closed, MAY(PROSE, problem))                                                                 \
                                                                                                   \
    /* To the header reader of `orbitd run`, and its answer. batch/headers.c describes them. */    \
    M(file, MUST(TEXT, path) MUST(FLAG, start_only) MUST(INT, first) MUST(INT, end)                \
      MAY(FLAG, identifiers))                                                                      \
    M(header, MAY(TEXT, series_uid) MAY(TEXT, instance_uid) MAY(TEXT, modality)                    \
      MAY(TEXT, position) MAY(TEXT, stack) MAY(FLAG, ours) MAY(FLAG, elsewhere)                    \
      MAY(JSON, identifiers) MAY(TEXT, patient) MAY(TEXT, taken) MAY(PROSE, problem))              \
                                                                                                   \
    /* From a command to the daemon, and the answer that the command shows. */                     \
    M(retry, MUST(INT, job))                                                                       \
    M(resend, MUST(INT, job))                                                                      \
    M(rerun, MUST(INT, job))                                                                       \
    M(fetch, MUST(TEXT, study_uid) MUST(TEXT, pacs) MUST(TEXTS, reply_to) MUST(FLAG, again)        \
      MAY(JSON, objects))                                                                          \
    M(moved, MUST(TEXT, study_uid) MUST(FLAG, complete) MAY(JSON, sent))                           \
    M(reload, )                                                                                    \
    M(done, MUST(JSON, output))

#define MESSAGE_MEMBER(kind, key) Message##kind key;
#define MESSAGE_STRUCT(name, members) typedef struct { members } Message_##name;
#define MESSAGE_TYPE(name, members) MESSAGE_##name,
#define MESSAGE_BODY(name, members) Message_##name name;
MESSAGES(MESSAGE_STRUCT, MESSAGE_MEMBER, MESSAGE_MEMBER)
typedef enum { MESSAGE_ANY, MESSAGES(MESSAGE_TYPE, , ) MESSAGE_TYPES } MessageType;

typedef struct {
    MessageType type;
    json_t *json; /* what it was decoded from, and borrows its members from */
    int socket;   /* that came with it, for the receiver to take; or -1 */
    union { char body; MESSAGES(MESSAGE_BODY, , ) };
} Message;
// clang-format on

/* A new reference, or NULL if a TEXT is not UTF-8. The members are borrowed. */
json_t *message_encode(const Message *message);
#define MESSAGE(name, ...) message_encode(&(Message){.type = MESSAGE_##name, .name = {__VA_ARGS__}})

/* Fails with ERROR_PROCESS unless `json` is a well-formed message of that type. */
Message *message_decode(const json_t *json, MessageType type, GError **error);

void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

/* JSON holds only UTF-8, so an absolute path with other bytes travels as a file URI. A text that is
 * NULL or a malformed URI gives NULL. The caller frees each. */
char *path_to_message(const char *path);
char *path_from_message(const char *text);
