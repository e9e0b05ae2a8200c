/* The HTTP port. It has a thread of its own, so its reads of the store never hold up the loop. */
#pragma once

#include "daemon.h"

typedef struct Http Http;

Http *http_start(const Daemon *daemon, GError **error);

/* After a reload. */
void http_follow_config(Http *http);

void http_close(Http *http);
