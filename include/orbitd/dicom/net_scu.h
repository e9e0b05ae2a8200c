/* The requesting side of one association. Every call blocks. Call dicom_start() first.
 * After ERROR_NETWORK, the association can only be closed. */
#pragma once

#include "orbitd/dicom/net_tls.h"

#include <stdint.h>

G_BEGIN_DECLS

typedef struct Scu Scu;

typedef struct {
    const char *calling_title;
    const char *called_title;
    const char *host;
    int port;
    int connect_seconds;
    int answer_seconds;
    NetTls tls;
} ScuPeer;

/* Proposes Verification and each of the NULL-ended `classes`, in Explicit and in Implicit VR
 * Little Endian. */
Scu *scu_open(const ScuPeer *peer, const char *const *classes, GError **error);

/* Releases the association, or aborts it after ERROR_NETWORK. */
void scu_close(Scu *scu);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scu, scu_close)

bool scu_accepts(const Scu *scu, const char *sop_class);

bool scu_echo(Scu *scu, uint16_t *status, GError **error);

/* Sends a Part 10 file of an accepted class. A file that cannot be read is ERROR_IO. */
bool scu_store(Scu *scu, const char *path, const char *sop_class, const char *sop_instance,
               uint16_t *status, GError **error);

/* A name for people, such as "SegmentationStorage", or else the UID itself. */
const char *scu_class_name(const char *sop_class);

G_END_DECLS
