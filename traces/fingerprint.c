#include "traces/fingerprint.h"

#include "traces/place.h"

#include <inttypes.h>
#include <string.h>

XXH128_hash_t sd_line_fingerprint(const struct sd_location *line, struct sd_arena *arena)
{
    struct sd_line_place place = sd_place_of(line, arena);
    struct sd_text text = {0};
    /* Where the source cannot be read, only the number is known. */
    sd_text_add(&text, "%s\n%s\n%" PRIu64 "\n", basename(line->path), place.function,
                *line->code ? place.occurrence : line->line);
    for (const char *byte = line->code; *byte; byte++) {
        if (*byte != ' ' && *byte != '\t')
            sd_text_bytes(&text, byte, 1);
    }
    return sd_digest_string(sd_text_finish(&text, arena));
}

static void add_word(XXH128_hash_t *sum, const char *role, const char *word, struct sd_arena *arena)
{
    sd_digest_add(sum, sd_digest_string(sd_arena_format(arena, "%s\n%s", role, word)));
}

XXH128_hash_t sd_finding_fingerprint(const struct sd_finding *finding, struct sd_arena *arena)
{
    XXH128_hash_t sum = {0};
    add_word(&sum, "port", finding->settings->port_name, arena);
    add_word(&sum, "kind", sd_kind_names[finding->kind], arena);
    add_word(&sum, "call", finding->call, arena);
    SD_EACH(source, finding->sources)
        sd_digest_add(&sum, sd_line_fingerprint(source, arena));
    /* All writes may come from one line, so that only their callers tell two bugs apart. */
    SD_EACH(line, finding->clues.first)
        sd_digest_add(&sum, sd_line_fingerprint(line, arena));
    SD_EACH(kind, finding->clues.errors)
        add_word(&sum, "error", *kind, arena);
    SD_EACH(need, finding->clues.needs)
        add_word(&sum, "need", *need, arena);
    if (finding->signs.count > 0)
        add_word(&sum, "sign", finding->signs.items[0].name, arena);
    return sum;
}
