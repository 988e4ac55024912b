/* traces/place.h: tells a source line from others with the same text, without its number. */
#ifndef SD_TRACES_PLACE_H
#define SD_TRACES_PLACE_H

#include "oracle/finding.h"

struct sd_line_place {
    const char *function; /* "" outside any, or if the file cannot be read. */
    uint64_t occurrence;  /* From 1, among the function's lines with this text. */
    bool is_unique;       /* In the file. */
};

/* It reads the text, so it needs neither the compiled code nor its debug information. */
struct sd_line_place sd_place_of(const struct sd_location *location, struct sd_arena *arena);

bool sd_same_but_for_blanks(const char *a, const char *b);

#endif
