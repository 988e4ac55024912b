#include "base/junk.h"

#include <string.h>

enum {
    RUN_LIMIT = 8
};

const char *sd_without_runs(const char *text, struct sd_arena *arena)
{
    if (!strstr(text, "\\x"))
        return text;
    const size_t size = strlen("\\x00");
    struct sd_text rest = {0};
    while (*text) {
        size_t count = 0;
        while (sd_starts_with(text, "\\x") && strnlen(text, size) == size &&
               strncmp(text, text + count * size, size) == 0)
            count++;
        bool is_run = count > RUN_LIMIT;
        sd_text_add(&rest, "%.*s%s", is_run ? 2 * (int)size : 1, text, is_run ? "…" : "");
        text += is_run ? count * size : 1;
    }
    return sd_text_finish(&rest, arena);
}
