#include "sim/machine/source.h"

#include "base/digest.h"
#include "base/file.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

enum {
    TEXT_LIMIT = 200
};

/* A kernel's units name the same headers many thousands of times, so each is resolved once. */
struct paths {
    const char *home;
    struct sd_arena *arena;
    struct sd_digest_map index;
    struct sd_words resolved;
};

static const char *resolve(const char *file, const char *folder, const char *home,
                           struct sd_arena *arena)
{
    if (file[0] != '/' && folder)
        file = sd_arena_format(arena, "%s/%s", folder, file);
    if (home && sd_starts_with(file, SD_HOME_PREFIX "/"))
        file = sd_arena_format(arena, "%s%s", home, file + strlen(SD_HOME_PREFIX));
    char *resolved = realpath(file, NULL);
    file = sd_arena_string(arena, resolved ? resolved : file);
    free(resolved);
    return file;
}

static const char *full_path(struct paths *paths, const char *file, const char *folder)
{
    XXH128_hash_t name = sd_digest_string(file);
    XXH128_hash_t base = sd_digest_string(file[0] != '/' && folder ? folder : "");
    XXH128_hash_t key = SD_DIGEST(SD_DIGEST_WORDS(name), SD_DIGEST_WORDS(base));
    uint32_t position = sd_digest_map_get(&paths->index, key);
    if (position && paths->resolved.items)
        return paths->resolved.items[position - 1];
    SD_PUSH(paths->resolved, resolve(file, folder, paths->home, paths->arena));
    sd_digest_map_put(&paths->index, key, (uint32_t)paths->resolved.count);
    return SD_LAST(paths->resolved);
}

static void free_paths(struct paths *paths)
{
    sd_digest_map_free(&paths->index);
    free(paths->resolved.items);
}

static void read_unit(struct sd_sources *sources, Dwarf_Die *unit, struct paths *paths)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    const char *last_file = NULL;
    const char *path = NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        const char *file = dwarf_linesrc(row, NULL, NULL);
        Dwarf_Addr address;
        int line;
        bool end;
        if (!file || dwarf_lineaddr(row, &address) != 0 || dwarf_lineno(row, &line) != 0 ||
            dwarf_lineendsequence(row, &end) != 0 || end || line <= 0)
            continue;
        if (file != last_file)
            path = full_path(paths, file, folder);
        last_file = file;
        struct sd_source_row entry = {(uint32_t)address, {path, (unsigned)line}};
        if (sources->count > 0 && SD_LAST(*sources).address == entry.address)
            sources->count--;
        SD_PUSH(*sources, entry);
    }
}

static int compare_rows(const void *a, const void *b)
{
    const struct sd_source_row *left = a;
    const struct sd_source_row *right = b;
    return (left->address > right->address) - (left->address < right->address);
}

void sd_sources_read(struct sd_sources *sources, Elf *elf, const char *home, struct sd_arena *arena)
{
    *sources = (struct sd_sources){0};
    struct paths paths = {.home = home, .arena = arena};
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        read_unit(sources, &die, &paths);
    free_paths(&paths);
    dwarf_end(dwarf);
    if (sources->count > 0)
        qsort(sources->items, sources->count, sizeof *sources->items, compare_rows);
}

struct sd_source_line sd_sources_find(const struct sd_sources *sources, uint32_t address)
{
    size_t low = 0;
    for (size_t high = sources->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (sources->items[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? sources->items[low - 1].source : (struct sd_source_line){0};
}

struct inlined_reader {
    struct sd_inlined *inlined;
    Dwarf_Files *files;
    const char *folder;
    struct paths *paths;
};

static void read_inlined_call(const struct inlined_reader *reader, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    Dwarf_Word line;
    if (dwarf_formudata(dwarf_attr(die, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(die, DW_AT_call_line, &attribute), &line) != 0)
        return;
    const char *name = dwarf_filesrc(reader->files, file, NULL, NULL);
    if (!name)
        return;
    struct sd_inlined_range range = {
        .call = (uint32_t)reader->inlined->count,
        .source = {full_path(reader->paths, name, reader->folder), (unsigned)line},
        .function = sd_arena_string(reader->paths->arena, dwarf_diename(die))};
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        range.start = (uint32_t)start;
        range.end = (uint32_t)end;
        SD_PUSH(*reader->inlined, range);
    }
}

static void read_inlined_below(const struct inlined_reader *reader, Dwarf_Die *parent)
{
    Dwarf_Die die;
    for (int ended = dwarf_child(parent, &die); !ended; ended = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_inlined_subroutine)
            read_inlined_call(reader, &die);
        read_inlined_below(reader, &die);
    }
}

void sd_inlined_read(struct sd_inlined *inlined, Elf *elf, const char *home, struct sd_arena *arena)
{
    *inlined = (struct sd_inlined){0};
    struct paths paths = {.home = home, .arena = arena};
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        Dwarf_Attribute attribute;
        struct inlined_reader reader = {
            .inlined = inlined,
            .folder = dwarf_formstring(dwarf_attr(&die, DW_AT_comp_dir, &attribute)),
            .paths = &paths};
        if (dwarf_getsrcfiles(&die, &reader.files, NULL) == 0)
            read_inlined_below(&reader, &die);
    }
    free_paths(&paths);
    dwarf_end(dwarf);
}

int sd_source_compare(const struct sd_source_line *a, const struct sd_source_line *b)
{
    int order = strcmp(a->path ? a->path : "", b->path ? b->path : "");
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

char *sd_source_name(struct sd_arena *arena, struct sd_source_line source)
{
    if (!source.path)
        return sd_arena_string(arena, "");
    const char *slash = strrchr(source.path, '/');
    return sd_printable(
        arena, sd_arena_format(arena, "%s:%u", slash ? slash + 1 : source.path, source.line));
}

char *sd_source_text(struct sd_arena *arena, struct sd_source_line source)
{
    struct sd_arena scratch = {0};
    struct sd_error ignored;
    char *cursor = NULL;
    char *line = NULL;
    if (source.path && sd_read_text(source.path, &scratch, &cursor, &ignored) == SD_OK) {
        for (unsigned i = 0; i < source.line; i++)
            line = sd_next_line(&cursor);
    }
    if (line) {
        line += strspn(line, " \t");
        for (char *tab = line; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        line = sd_printable(arena, sd_arena_substring(&scratch, line, strnlen(line, TEXT_LIMIT)));
    }
    sd_arena_free(&scratch);
    return line;
}
