#include "explore/subject/evidence.h"

#include <string.h>

enum {
    SOURCE_LIMIT = 8
};

struct sd_location sd_location_of(struct sd_source_line source, struct sd_arena *arena)
{
    if (!source.path || !source.line)
        return (struct sd_location){.name = "", .path = "", .code = ""};
    const char *code = sd_source_text(arena, source);
    return (struct sd_location){.name = sd_printable(arena, sd_source_name(arena, source)),
                                .path = sd_printable(arena, source.path),
                                .line = source.line,
                                .code = sd_printable(arena, code ? code : "")};
}

void sd_add_source(struct sd_finding *finding, struct sd_location location, struct sd_arena *arena)
{
    SD_EACH(known, finding->sources) {
        if (known->line == location.line && strcmp(known->path, location.path) == 0)
            return;
    }
    if (!finding->sources.items)
        finding->sources.items = SD_NEW(arena, struct sd_location, SOURCE_LIMIT);
    if (location.line && finding->sources.count < SOURCE_LIMIT)
        finding->sources.items[finding->sources.count++] = location;
}
