/* The sections that say what becomes of a series: sources and rules. */
#pragma once

#include "document.h"
#include "orbitd/config/config.h"

/* `config` holds the destinations already, and for a rule the sources too. */
ConfigSource *routing_read_source(Value entry, const Config *config);
ConfigRule *routing_read_rule(Value entry, const Config *config);

void routing_free_rule(void *pointer);
