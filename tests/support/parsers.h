/* tests/support/parsers.h: feeds arbitrary bytes to each of Sundew's parsers, and uses what they
 * accept as Sundew would. A refusal is fine; a wrong result aborts. */
#ifndef SD_TESTS_PARSERS_H
#define SD_TESTS_PARSERS_H

#include "base/file.h"

struct parser {
    const char *name; /* Also that of its folder in tests/parsers. */
    enum sd_status (*read)(const char *file, struct sd_arena *arena, struct sd_error *err);
};

extern const struct parser parsers[7];

#endif
