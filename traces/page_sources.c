#include "traces/page_sources.h"

#include "base/file.h"
#include "traces/json.h"
#include "traces/place.h"
#include "traces/rows.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum {
    CONTEXT_LINES = 12,
    LINE_WIDTH = 240,
    TAB_WIDTH = 8
};

struct sd_quoted_file {
    const char *path;
    struct sd_words lines; /* None if it cannot be read. */
    json_t *quoted;        /* By number. */
};

/* A trace could name any file of its reader's, so only what looks like source code is read. */
static bool looks_like_code(const char *path)
{
    static const char *const suffixes[] = {".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".rs"};
    for (size_t i = 0; i < SD_COUNT(suffixes); i++) {
        if (sd_ends_with(path, suffixes[i]))
            return true;
    }
    return false;
}

static struct sd_quoted_file *file_of(struct sd_page_sources *sources, const char *path)
{
    XXH128_hash_t key = sd_digest_string(path);
    uint32_t position = sd_digest_map_get(&sources->file_index, key);
    if (position && sources->files.items)
        return &sources->files.items[position - 1];
    struct sd_quoted_file file = {.path = sd_arena_string(&sources->arena, path),
                                  .quoted = json_object()};
    struct sd_error ignored;
    struct stat status;
    char *rest;
    if ((!sources->distrusts_paths || looks_like_code(path)) && stat(path, &status) == 0 &&
        S_ISREG(status.st_mode) && sd_read_text(path, &sources->arena, &rest, &ignored) == SD_OK) {
        for (const char *line; (line = sd_next_line(&rest));)
            SD_PUSH(file.lines, line);
    }
    SD_PUSH(sources->files, file);
    sd_digest_map_put(&sources->file_index, key, (uint32_t)sources->files.count);
    return &SD_LAST(sources->files);
}

static const char *text_of(const struct sd_quoted_file *file, uint64_t number,
                           struct sd_arena *arena)
{
    char *line = sd_arena_string(arena, file->lines.items[number - 1]);
    for (char *tab = line; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    return sd_printable(arena, line + strspn(line, " "));
}

/* The location's text may have been cut. */
static bool has_text(const struct sd_quoted_file *file, const struct sd_location *location,
                     struct sd_arena *arena)
{
    if (location->line == 0 || location->line > file->lines.count || !*location->code)
        return false;
    return sd_starts_with(text_of(file, location->line, arena), location->code);
}

static json_t *quote(const char *line, struct sd_arena *arena)
{
    struct sd_text text = {0};
    for (; *line; line++) {
        if (*line == '\t')
            sd_text_add(&text, "%*s", TAB_WIDTH - (int)(text.count % TAB_WIDTH), "");
        else
            sd_text_bytes(&text, line, 1);
    }
    return sd_json_text(sd_abridge(sd_text_finish(&text, arena), LINE_WIDTH, arena));
}

static void quote_around(struct sd_quoted_file *file, uint64_t line, struct sd_arena *arena)
{
    uint64_t last = SD_MIN(line + CONTEXT_LINES, file->lines.count);
    for (uint64_t number = line - SD_MIN(line - 1, (uint64_t)CONTEXT_LINES); number <= last;
         number++) {
        const char *key = sd_arena_format(arena, "%" PRIu64, number);
        if (!json_object_get(file->quoted, key))
            json_object_set_new(file->quoted, key, quote(file->lines.items[number - 1], arena));
    }
}

uint32_t sd_page_location(struct sd_page_sources *sources, const struct sd_location *location)
{
    if (!location->name || !*location->name)
        return 0;
    const char *function = location->function ? location->function : "";
    XXH128_hash_t name = sd_digest_string(location->name);
    XXH128_hash_t path = sd_digest_string(location->path);
    XXH128_hash_t code = sd_digest_string(location->code);
    XXH128_hash_t within = sd_digest_string(function);
    XXH128_hash_t key = SD_DIGEST(SD_DIGEST_WORDS(name), SD_DIGEST_WORDS(path),
                                  SD_DIGEST_WORDS(code), SD_DIGEST_WORDS(within), location->line);
    uint32_t number = sd_digest_map_get(&sources->location_index, key);
    if (number)
        return number;
    struct sd_quoted_file *file = file_of(sources, location->path);
    size_t used = sources->arena.used;
    bool is_quoted = has_text(file, location, &sources->arena);
    if (is_quoted)
        quote_around(file, location->line, &sources->arena);
    sd_arena_release(&sources->arena, used);
    if (!sources->locations)
        sources->locations = json_array();
    json_array_append_new(sources->locations,
                          json_pack("{s:o, s:o, s:o, s:I, s:I, s:b}", "name",
                                    sd_json_text(location->name), "function",
                                    sd_json_text(function), "code", sd_json_text(location->code),
                                    "file", (json_int_t)(file - sources->files.items), "line",
                                    (json_int_t)location->line, "isQuoted", is_quoted));
    number = (uint32_t)json_array_size(sources->locations);
    sd_digest_map_put(&sources->location_index, key, number);
    return number;
}

uint32_t sd_page_find_line(struct sd_page_sources *sources, const char *name, const char *function)
{
    XXH128_hash_t own = sd_digest_string(name);
    XXH128_hash_t within = sd_digest_string(function);
    XXH128_hash_t key = SD_DIGEST(SD_DIGEST_WORDS(own), SD_DIGEST_WORDS(within));
    uint32_t number = sd_digest_map_get(&sources->found_lines, key);
    const char *colon = strrchr(name, ':');
    struct sd_location found = {.name = name, .function = function};
    if (number || !colon || !sd_parse_number(colon + 1, &found.line) || found.line == 0)
        return number;
    const char *file_name = sd_arena_substring(&sources->arena, name, (size_t)(colon - name));
    size_t matches = 0;
    SD_EACH(file, sources->files) {
        const struct sd_location line = {.path = file->path, .line = found.line};
        if (json_object_size(file->quoted) == 0 || found.line > file->lines.count ||
            strcmp(basename(file->path), file_name) != 0 ||
            strcmp(sd_place_of(&line, &sources->arena).function, function) != 0)
            continue;
        matches++;
        found.path = file->path;
        found.code = text_of(file, found.line, &sources->arena);
    }
    if (matches != 1)
        return 0;
    number = sd_page_location(sources, &found);
    sd_digest_map_put(&sources->found_lines, key, number);
    return number;
}

json_t *sd_page_sources_finish(struct sd_page_sources *sources)
{
    json_t *files = json_array();
    SD_EACH(file, sources->files) {
        json_array_append_new(files, json_pack("{s:o, s:o}", "path", sd_json_text(file->path),
                                               "lines", file->quoted));
        free(file->lines.items);
    }
    json_t *all = json_pack("{s:o, s:o}", "locations",
                            sources->locations ? sources->locations : json_array(), "files", files);
    free(sources->files.items);
    sd_digest_map_free(&sources->found_lines);
    sd_digest_map_free(&sources->file_index);
    sd_digest_map_free(&sources->location_index);
    sd_arena_free(&sources->arena);
    *sources = (struct sd_page_sources){0};
    return all;
}
