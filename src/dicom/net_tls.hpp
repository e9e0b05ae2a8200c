#pragma once

#include "orbitd/dicom/net_tls.h"

#include <openssl/ssl.h>

#include <memory>
#include <string>

struct TlsSessionDeleter {
    void operator()(SSL *session) const
    {
        SSL_free(session);
    }
};
using TlsSession = std::unique_ptr<SSL, TlsSessionDeleter>;

// For one connection, on either side. Null after ERROR_CONFIG.
TlsSession tls_new_session(const NetTls &tls, GError **error);

// Why the session's last call failed.
std::string tls_problem(const SSL *session);
