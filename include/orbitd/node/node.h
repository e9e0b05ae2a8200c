/* The DICOM node. */
#pragma once

#include "orbitd/config/config.h"

/* Runs the daemon until SIGTERM or SIGINT. False if it could not start. */
bool node_serve(const Config *config, GError **error);

/* Whether every certificate and key that the config names can be used. */
bool node_check_tls(const Config *config, GError **error);

/* Starts a worker and stops it again. Returns its "ready" message, which the caller owns. */
json_t *node_try_worker(const Config *config, GError **error);

/* Sends C-ECHO to a destination, from this process. */
bool node_echo(const Config *config, const ConfigDestination *destination, GError **error);

/* store_query_status() for the configured destinations, with "running". The caller owns it. */
json_t *node_status(const Config *config, GError **error);

/* Has the running daemon carry out store_retry(), and returns its output. */
json_t *node_retry(const Config *config, int64_t job, GError **error);

/* The bodies of orbitd-receiver and orbitd-sender. Each returns when the daemon hangs up. */
bool node_run_receiver(GError **error);
bool node_run_sender(GError **error);
