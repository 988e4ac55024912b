#include "models/formats/store_log.h"

#include "models/devices/x86.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* Where an exported pool seems to be mapped. */
#define BASE UINT64_C(0x10000000000)

enum {
    STORE_LIMIT = 4096,
    MAPPING_LIMIT = 1024
};

static void write_field(struct sd_text *text, const char *field)
{
    for (; *field; field++)
        sd_text_bytes(text, strchr("|;\n", *field) ? "_" : field, 1);
}

static const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void write_frames(struct sd_text *text, const struct sd_call_site *site,
                         const struct sd_code_locations *locations)
{
    for (size_t i = 0; i < SD_SITE_DEPTH && site->frames[i]; i++) {
        const struct sd_code_location *code = &locations->all.items[site->frames[i] - 1];
        sd_text_add(text, ";0x%" PRIX32 ": _ (%s", code->address, code->line ? "" : "in ");
        if (code->line || code->module)
            write_field(text, code->line ? code->path : code->module);
        sd_text_add(text, code->line ? ":%u)" : ")", code->line);
    }
}

/* The format has one kind of store and one of flush, so the others become pairs. */
static void write_event(struct sd_text *text, const struct sd_event *event,
                        const struct sd_code_locations *locations)
{
    for (size_t done = 0, step; sd_is_store(event) && done < event->size; done += step) {
        uint64_t value = 0;
        step = sd_until_boundary(event->offset + done, event->size - done, SD_WORD);
        for (size_t i = 0; i < step; i++)
            value |= (uint64_t)event->after[done + i] << 8 * i;
        sd_text_add(text, "|STORE;0x%" PRIx64 ";0x%" PRIx64 ";0x%zx", BASE + event->offset + done,
                    value, step);
        write_frames(text, &event->site, locations);
    }
    for (uint64_t line = event->offset - event->offset % SD_LINE;
         event->kind != SD_STORE && line < event->offset + event->size; line += SD_LINE)
        sd_text_add(text, "|FLUSH;0x%" PRIx64 ";0x%x", BASE + line, SD_LINE);
    if (event->kind == SD_FENCE || event->kind == SD_CLFLUSH)
        sd_text_add(text, "|FENCE");
}

void sd_store_log_write(struct sd_text *text, const struct sd_recording *recording,
                        const struct sd_code_locations *locations, const char *pool)
{
    sd_text_add(text, "START|REGISTER_FILE;");
    write_field(text, pool);
    sd_text_add(text, ";0x%" PRIx64 ";0x%" PRIx64 ";0x0", BASE, recording->size);
    for (size_t step = 0; step < recording->steps.count; step++) {
        if (step > 0)
            sd_text_add(text, "|COMMAND_%zu.BEGIN", step);
        for (size_t i = recording->steps.items[step].first; i < sd_step_end(recording, step); i++)
            write_event(text, &recording->events.items[i], locations);
        if (step > 0)
            sd_text_add(text, "|COMMAND_%zu.END", step);
    }
    sd_text_add(text, "|STOP\n");
}

struct mapping {
    uint64_t base;
    uint64_t size;
    uint64_t offset;
    bool is_pool;
};

struct parser {
    struct sd_recording *recording;
    struct sd_code_locations *locations;
    const char *pool; /* The path under which the log knows it. */
    struct mapping mappings[MAPPING_LIMIT];
    size_t mapping_count;
    unsigned depth; /* Of markers. */
};

static char *next_field(char **rest)
{
    char *field = *rest ? strsep(rest, ";") : "";
    field += strspn(field, " \t\n");
    for (size_t length = strlen(field); length > 0 && isspace((unsigned char)field[length - 1]);)
        field[--length] = '\0';
    return field;
}

/* Little-endian. */
static enum sd_status read_hex(const char *field, const char *what, uint8_t *bytes, size_t size,
                               struct sd_error *err)
{
    const char *digits = field + (strncasecmp(field, "0x", 2) == 0 ? 2 : 0);
    size_t count = strspn(digits, "0123456789abcdefABCDEF");
    if (count == 0 || digits[count])
        return sd_fail(err, SD_EINPUT, "the %s '%.40s' is not a hexadecimal number", what, field);
    memset(bytes, 0, size);
    for (size_t i = 0; i < count; i++) {
        int digit = (int)strtol((char[]){digits[count - 1 - i], '\0'}, NULL, 16);
        if (i / 2 < size)
            bytes[i / 2] |= (uint8_t)(digit << 4 * (i % 2));
        else if (digit && i >= 2 * sizeof(uint64_t))
            return sd_fail(err, SD_EINPUT, "the %s '%.40s' is too large", what, field);
    }
    return SD_OK;
}

static enum sd_status read_number(char **rest, const char *what, uint64_t *number,
                                  struct sd_error *err)
{
    return read_hex(next_field(rest), what, (uint8_t *)number, sizeof *number, err);
}

static enum sd_status read_mapping(struct parser *parser, char *rest, struct sd_error *err)
{
    struct mapping mapping = {.is_pool = strcmp(next_field(&rest), parser->pool) == 0};
    SD_TRY(read_number(&rest, "base", &mapping.base, err));
    SD_TRY(read_number(&rest, "size", &mapping.size, err));
    SD_TRY(read_number(&rest, "offset", &mapping.offset, err));
    if (parser->mapping_count == MAPPING_LIMIT || mapping.offset > SD_POOL_SIZE_LIMIT ||
        mapping.size > SD_POOL_SIZE_LIMIT)
        return sd_fail(err, SD_EINPUT, "a log may register %d mappings, within files of 1 TiB",
                       MAPPING_LIMIT);
    parser->mappings[parser->mapping_count++] = mapping;
    return SD_OK;
}

static const struct mapping *find_mapping(const struct parser *parser, uint64_t address)
{
    for (size_t i = parser->mapping_count; i-- > 0;) {
        if (address - parser->mappings[i].base < parser->mappings[i].size)
            return &parser->mappings[i];
    }
    return NULL;
}

/* Such as "0x4012A3: insert (tree.c:12)". Frames that name no line are passed over. */
static struct sd_call_site read_frames(struct parser *parser, char *rest)
{
    struct sd_call_site site = {0};
    for (size_t depth = 0; rest && depth < SD_SITE_DEPTH;) {
        char *frame = next_field(&rest);
        char *start = strrchr(frame, '(');
        char *colon = start ? strrchr(start, ':') : NULL;
        unsigned long line = colon ? strtoul(colon + 1, NULL, 10) : 0;
        if (line == 0 || line > INT32_MAX)
            continue;
        *colon = '\0';
        site.frames[depth++] = sd_code_locations_add(
            parser->locations,
            (struct sd_code_location){.path = start + 1, .line = (unsigned)line});
    }
    return site;
}

static enum sd_status read_access(struct parser *parser, bool stores, char *rest,
                                  struct sd_error *err)
{
    uint64_t address;
    uint64_t size;
    uint8_t bytes[STORE_LIMIT];
    SD_TRY(read_number(&rest, "address", &address, err));
    const char *value = stores ? next_field(&rest) : "";
    SD_TRY(read_number(&rest, "size", &size, err));
    if (stores && (size == 0 || size > STORE_LIMIT))
        return sd_fail(err, SD_EINPUT, "a store has 1 to %d bytes, not %" PRIu64, STORE_LIMIT,
                       size);
    if (stores)
        SD_TRY(read_hex(value, "value", bytes, size, err));
    const struct mapping *mapping = find_mapping(parser, address);
    if (!mapping && stores)
        return sd_fail(err, SD_EINPUT, "no registered file holds the address 0x%" PRIx64, address);
    if (!mapping || !mapping->is_pool)
        return SD_OK;
    struct sd_recording *recording = parser->recording;
    struct sd_event event = {.kind = stores ? SD_STORE : SD_CLWB,
                             .grain = SD_WORD,
                             .offset = mapping->offset + (address - mapping->base),
                             .site = read_frames(parser, rest)};
    uint64_t room = recording->size - SD_MIN(event.offset, recording->size);
    if (!stores)
        return room ? sd_recording_order(recording, event, SD_MIN(size, room), SD_BY_LIBRARY, err)
                    : SD_OK;
    if (size > room)
        return sd_fail(err, SD_EINPUT,
                       "the store lies past the end of the pool, which has %" PRIu64 " bytes",
                       recording->size);
    return sd_recording_store(recording, event, size, bytes, 0, err);
}

static enum sd_status read_record(struct parser *parser, char *name, char *rest,
                                  struct sd_error *err)
{
    static const char *const names[] = {"STORE", "FLUSH", "FENCE", "REGISTER_FILE", "START"};
    struct sd_recording *recording = parser->recording;
    if (sd_ends_with(name, ".BEGIN") && parser->depth++ == 0) {
        *strrchr(name, '.') = '\0';
        recording->steps.count -= recording->steps.count > 1 &&
                                  SD_LAST(recording->steps).first == recording->events.count;
        sd_recording_begin_step(recording, name);
        return SD_OK;
    }
    if (sd_ends_with(name, ".END") && parser->depth > 0 && --parser->depth == 0)
        sd_recording_begin_step(recording, "the log");
    if (!*name || sd_ends_with(name, ".BEGIN") || sd_ends_with(name, ".END"))
        return SD_OK;
    size_t index;
    SD_TRY(sd_match_word(name, "record", names, SD_COUNT(names), &index, err));
    if (index < 2)
        return read_access(parser, index == 0, rest, err);
    if (index == 2)
        return sd_recording_order(recording, (struct sd_event){.kind = SD_FENCE}, 0, SD_BY_LIBRARY,
                                  err);
    return index == 3 ? read_mapping(parser, rest, err) : SD_OK;
}

static enum sd_status choose_file(struct parser *parser, const char *text, const char *pool,
                                  struct sd_error *err)
{
    static const char lead[] = "REGISTER_FILE;";
    bool is_alone = true;
    for (const char *found = text; (found = strcasestr(found, lead));) {
        found += strlen(lead);
        char *rest = sd_arena_substring(&parser->recording->arena, found, strcspn(found, ";|"));
        const char *path = next_field(&rest);
        is_alone = is_alone && (!parser->pool || strcmp(parser->pool, path) == 0);
        parser->pool = path;
        if (strcmp(file_name(path), file_name(pool)) == 0)
            return SD_OK;
    }
    if (!parser->pool)
        return sd_fail(err, SD_EINPUT, "it registers no file");
    return is_alone
               ? SD_OK
               : sd_fail(err, SD_EINPUT, "it registers several files, and none is named %.200s",
                         file_name(pool));
}

/* Valgrind begins each of its lines with ==PID==. */
static void blank_out_prefixes(char *text)
{
    for (char *line = text; line; line = strchr(line + 1, '\n')) {
        char *start = line + (*line == '\n');
        size_t digits = sd_starts_with(start, "==") ? strspn(start + 2, "0123456789") : 0;
        if (digits > 0 && sd_starts_with(start + 2 + digits, "=="))
            memset(start, ' ', digits + 4);
    }
}

static enum sd_status read_records(struct parser *parser, char *text, const char *file, long line,
                                   struct sd_error *err)
{
    sd_recording_begin_step(parser->recording, "the log");
    for (size_t number = 1; text; number++) {
        char *rest = strsep(&text, "|");
        long first_line = line;
        for (const char *byte = rest; *byte; byte++) {
            line += *byte == '\n';
            first_line = byte < rest + strspn(rest, " \t\n") ? line : first_line;
        }
        char *name = next_field(&rest);
        if (strncasecmp(name, "STOP", 4) == 0 && strchr(" \t\n", name[4]))
            return SD_OK;
        struct sd_error cause;
        enum sd_status status = read_record(parser, name, rest, &cause);
        if (status != SD_OK)
            return sd_fail(err, status, "%.200s:%ld: record %zu: %.700s", file, first_line, number,
                           cause.message);
    }
    return sd_fail(err, SD_EINPUT, "%.200s:%ld: the log is cut short: it does not end with STOP",
                   file, line);
}

enum sd_status sd_store_log_parse(char *text, const char *file, const char *pool,
                                  struct sd_recording *recording,
                                  struct sd_code_locations *locations, struct sd_error *err)
{
    struct parser parser = {.recording = recording, .locations = locations};
    char *start = text;
    long line = 1;
    if (*text)
        blank_out_prefixes(text);
    while ((start = strcasestr(start, "START")) && start[5 + strspn(start + 5, " \t\n")] != '|')
        start++;
    if (!start)
        return sd_fail(err, SD_EINPUT, "%.200s:1: it is no store log, which begins with START|",
                       file);
    for (const char *byte = text; byte < start; byte++)
        line += *byte == '\n';
    if (choose_file(&parser, start, pool, err) != SD_OK) {
        sd_error_locate(err, file, line);
        return SD_EINPUT;
    }
    return read_records(&parser, start, file, line, err);
}
