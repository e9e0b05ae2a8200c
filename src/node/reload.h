/* SIGHUP, and `orbitd reload`. */
#pragma once

#include "daemon.h"

/* Reads the config's file again, and logs the outcome. A mistake in it changes nothing.
 * Returns {file, needs_restart: the keys as config_renew() lists them}, which the caller owns. */
json_t *reload_config(Daemon *daemon, GError **error);
