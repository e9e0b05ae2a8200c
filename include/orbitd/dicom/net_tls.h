/* One side's terms for TLS. The files are PEM, and are read for each connection. */
#pragma once

#include "orbitd/base/error.h"

G_BEGIN_DECLS

/* With neither a certificate nor `ca`, there is no TLS. */
typedef struct {
    const char *certificate; /* ours, followed by its intermediates; a caller needs none */
    const char *key;
    const char *ca;   /* what the peer's certificate must chain to; NULL asks a caller for none */
    const char *name; /* the host name or IP address that a called peer's certificate must bear */
} NetTls;

/* Whether the files can be read and the key fits the certificate. Fails with ERROR_CONFIG. */
bool net_tls_check(const NetTls *tls, GError **error);

G_END_DECLS
