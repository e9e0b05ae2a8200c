/* SIGHUP. */
#pragma once

#include "daemon.h"

/* Reads the file of `config`, which is the daemon's, again. A mistake in it changes nothing. */
void reload_config(Daemon *daemon, Config *config);
