#include "http.h"

#include "orbitd/node/node.h"
#include "pages.h"

#include <microhttpd.h>

enum {
    CONNECTION_LIMIT = 64,
    IDLE_SECONDS = 10,
};

static const char PLAIN[] = "text/plain; charset=utf-8";

struct Http {
    struct MHD_Daemon *server;
};

typedef struct {
    unsigned status;
    const char *type;
    char *body;
} Reply;

static Reply plain(unsigned status, const char *line)
{
    return (Reply){status, PLAIN, g_strconcat(line, "\n", NULL)};
}

static Reply report(const Daemon *daemon, const char *type,
                    char *(*page)(const Vitals *, const json_t *))
{
    g_autoptr(json_t) status = node_status(daemon->config, NULL);
    if (!status)
        return plain(MHD_HTTP_SERVICE_UNAVAILABLE, "the database cannot be read");
    return (Reply){MHD_HTTP_OK, type, page(&daemon->vitals, status)};
}

static Reply route(const Daemon *daemon, const char *method, const char *path)
{
    if (!g_str_equal(method, MHD_HTTP_METHOD_GET) && !g_str_equal(method, MHD_HTTP_METHOD_HEAD))
        return plain(MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD are allowed");
    if (g_str_equal(path, "/healthz")) {
        const char *ailment = pages_ailment(&daemon->vitals);
        return ailment ? plain(MHD_HTTP_SERVICE_UNAVAILABLE, ailment) : plain(MHD_HTTP_OK, "ok");
    }
    if (g_str_equal(path, "/metrics"))
        return report(daemon, "text/plain; version=0.0.4; charset=utf-8", pages_metrics);
    if (g_str_equal(path, "/"))
        return report(daemon, "text/html; charset=utf-8", pages_overview);
    return plain(MHD_HTTP_NOT_FOUND, "there are /, /healthz and /metrics");
}

static enum MHD_Result on_request(void *daemon, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version G_GNUC_UNUSED,
                                  const char *upload G_GNUC_UNUSED,
                                  size_t *upload_size G_GNUC_UNUSED, void **state G_GNUC_UNUSED)
{
    Reply reply = route(daemon, method, path);
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(strlen(reply.body), reply.body, g_free);
    MHD_add_response_header(response, "Content-Type", reply.type);
    MHD_add_response_header(response, "Allow", "GET, HEAD");
    MHD_add_response_header(response, "Cache-Control", "no-store");
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(
        response, "Content-Security-Policy",
        "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'");
    enum MHD_Result queued = MHD_queue_response(connection, reply.status, response);
    MHD_destroy_response(response);
    return queued;
}

Http *http_start(const Daemon *daemon, GError **error)
{
    const ConfigEndpoint *endpoint = &daemon->config->node.http;
    unsigned flags = MHD_USE_AUTO_INTERNAL_THREAD |
                     (endpoint->address.ss_family == AF_INET6 ? MHD_USE_DUAL_STACK : 0);
    struct MHD_Daemon *server = MHD_start_daemon(
        flags, 0, NULL, NULL, on_request, (void *)daemon, MHD_OPTION_SOCK_ADDR, &endpoint->address,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)CONNECTION_LIMIT, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    if (!server) {
        error_set_errno(error, "cannot listen on %s (node.http)", endpoint->text);
        return NULL;
    }
    return g_memdup2(&(Http){server}, sizeof(Http));
}

void http_close(Http *http)
{
    MHD_stop_daemon(http->server);
    g_free(http);
}
