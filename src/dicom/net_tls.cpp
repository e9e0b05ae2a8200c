#include "net_tls.hpp"

#include <openssl/err.h>
#include <openssl/x509v3.h>

namespace
{

// For TLS 1.2, only what BCP 195 recommends: forward secrecy and authenticated encryption.
constexpr const char *CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20:DHE+AESGCM:!aNULL:!DSS";

// The first error is the cause, and the others are its callers' comments.
const char *take_reason()
{
    const unsigned long code = ERR_get_error();
    ERR_clear_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? g_strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return code != 0 && reason != nullptr ? reason : "the connection was closed";
}

bool check_loaded(int status, const char *path, const char *what, GError **error)
{
    return status == 1 ||
           error_set(error, ERROR_CONFIG, "cannot use %s as %s (%s)", path, what, take_reason());
}

bool load_identity(SSL_CTX *context, const NetTls &tls, GError **error)
{
    // OpenSSL would otherwise ask for a key's passphrase on the terminal.
    SSL_CTX_set_default_passwd_cb(context, [](char *, int, int, void *) { return -1; });
    const char *key = "the certificate's PEM key, with no passphrase";
    return check_loaded(SSL_CTX_use_certificate_chain_file(context, tls.certificate),
                        tls.certificate, "a PEM certificate", error) &&
           check_loaded(SSL_CTX_use_PrivateKey_file(context, tls.key, SSL_FILETYPE_PEM), tls.key,
                        key, error) &&
           check_loaded(SSL_CTX_check_private_key(context), tls.key, key, error);
}

bool load_trust(SSL_CTX *context, const NetTls &tls, GError **error)
{
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
    X509_VERIFY_PARAM *demands = SSL_CTX_get0_param(context);
    // A site may then trust an intermediate, or the peer's own certificate, without their root.
    X509_VERIFY_PARAM_set_flags(demands, X509_V_FLAG_PARTIAL_CHAIN);
    X509_VERIFY_PARAM_set_hostflags(demands, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return check_loaded(SSL_CTX_load_verify_file(context, tls.ca), tls.ca,
                        "the PEM certificates to trust", error);
}

bool demand_name(SSL *session, const char *name, GError **error)
{
    const bool set =
        g_hostname_is_ip_address(name)
            ? X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name) == 1
            : SSL_set1_host(session, name) == 1 && SSL_set_tlsext_host_name(session, name) == 1;
    return set || error_set(error, ERROR_CONFIG, "no certificate can bear the name '%s'", name);
}

} // namespace

TlsSession tls_new_session(const NetTls &tls, GError **error)
{
    ERR_clear_error();
    const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX *)> owned(SSL_CTX_new(TLS_method()),
                                                              SSL_CTX_free);
    SSL_CTX *context = owned.get();
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_security_level(context, 2);
    SSL_CTX_set_cipher_list(context, CIPHERS);
    SSL_CTX_set_dh_auto(context, 1);
    // No session could be resumed, since no context outlives its connection.
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(context, 0);
    if ((tls.certificate && !load_identity(context, tls, error)) ||
        (tls.ca && !load_trust(context, tls, error)))
        return nullptr;
    TlsSession session(SSL_new(context));
    if (tls.name && !demand_name(session.get(), tls.name, error))
        return nullptr;
    return session;
}

std::string tls_problem(const SSL *session)
{
    const long verdict = SSL_get_verify_result(session);
    const std::string reason = take_reason();
    if (verdict == X509_V_OK)
        return "TLS failed: " + reason;
    return std::string("its TLS certificate is not trusted: ") +
           X509_verify_cert_error_string(verdict);
}

bool net_tls_check(const NetTls *tls, GError **error)
{
    return tls_new_session(*tls, error) != nullptr;
}
