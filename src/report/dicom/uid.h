/* UIDs under 2.25. */
#pragma once

typedef struct {
    char text[65];
} Uid;

Uid uid_new(void);

/* That one, or a new one for NULL. */
Uid uid_or_new(const char *text);

/* Always the same for the same name. */
Uid uid_from_name(const char *name);
