#include "models/formats/pmem.h"

#include "base/file.h"
#include "models/devices/x86.h"

#include <ctype.h>
#include <string.h>
#include <xxhash.h>

enum {
    LONG_FLUSH = 64 << 10
};

bool sd_environment_denies_pmem(void)
{
    const char *value = getenv(SD_IS_PMEM_VARIABLE);
    return value && strtol(value, NULL, 10) == 0;
}

bool sd_environment_asks_for_pages(void)
{
    const char *value = getenv(SD_GRANULARITY_VARIABLE);
    return value && strcasecmp(value, "page") == 0;
}

/* Resolving gives an instruction a path and a line, which are no part of its identity. */
static bool is_same_location(const struct sd_code_location *a, const struct sd_code_location *b)
{
    if (a->module && b->module)
        return a->address == b->address && strcmp(a->module, b->module) == 0;
    return !a->module && !b->module && a->address == b->address && a->line == b->line &&
           strcmp(a->path, b->path) == 0;
}

uint32_t sd_code_locations_add(struct sd_code_locations *locations, struct sd_code_location code)
{
    const char *name = code.module ? code.module : code.path;
    uint64_t key =
        XXH3_64bits_withSeed(name, strlen(name), (uint64_t)code.line << 32 | code.address);
    code.hash = (uint32_t)key;
    for (uint32_t frame; (frame = sd_map_get(&locations->index, key)); key++) {
        if (is_same_location(&locations->all.items[frame - 1], &code))
            return frame;
    }
    code.module = sd_arena_string(&locations->arena, code.module);
    code.path = sd_arena_string(&locations->arena, code.path);
    SD_PUSH(locations->all, code);
    sd_map_put(&locations->index, key, (uint32_t)locations->all.count);
    return (uint32_t)locations->all.count;
}

void sd_code_locations_free(struct sd_code_locations *locations)
{
    free(locations->all.items);
    sd_map_free(&locations->index);
    sd_arena_free(&locations->arena);
}

void sd_recording_free(struct sd_recording *recording)
{
    free(recording->events.items);
    free(recording->marks.items);
    free(recording->steps.items);
    free(recording->additions.items);
    free(recording->output.items);
    free(recording->prints.items);
    free(recording->cached_lines.items);
    free(recording->covered.items);
    sd_map_free(&recording->is_cached);
    sd_arena_free(&recording->arena);
    *recording = (struct sd_recording){0};
}

uint64_t sd_printed_before(const struct sd_recording *recording, size_t event)
{
    if (event >= recording->events.count)
        return recording->output.count;
    size_t low = 0;
    for (size_t high = recording->prints.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (recording->prints.items[middle].event <= event)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? recording->prints.items[low - 1].size : 0;
}

bool sd_has_inferred_stores(const struct sd_recording *recording)
{
    SD_EACH(marks, recording->marks) {
        if (*marks & SD_INFERRED)
            return true;
    }
    return recording->lacks_hooks;
}

void sd_recording_begin_step(struct sd_recording *recording, const char *title)
{
    SD_PUSH(recording->steps, (struct sd_step){.title = sd_printable(&recording->arena, title),
                                               .first = recording->events.count});
}

static enum sd_status add(struct sd_recording *recording, struct sd_event event, unsigned marks,
                          struct sd_error *err)
{
    if (recording->events.count == SD_PMEM_EVENT_LIMIT)
        return sd_fail(err, SD_ELIMIT, "a run is limited to %d stores, flushes and fences",
                       SD_PMEM_EVENT_LIMIT);
    event.call = (uint32_t)recording->steps.count - 1;
    SD_PUSH(recording->events, event);
    SD_PUSH(recording->marks, (uint8_t)marks);
    return SD_OK;
}

static const sd_atom *widen(struct sd_recording *recording, const uint8_t *bytes, size_t size)
{
    sd_atom *atoms = sd_arena_take(&recording->arena, size * sizeof *atoms);
    for (size_t i = 0; i < size; i++)
        atoms[i] = bytes[i];
    return atoms;
}

static enum sd_status add_store(struct sd_recording *recording, struct sd_event event,
                                uint64_t size, const uint8_t *bytes, unsigned marks,
                                struct sd_error *err)
{
    if ((recording->changed_bytes += size) > SD_CHANGED_BYTE_LIMIT)
        return sd_fail(err, SD_ELIMIT, "a run may change %d MiB of the pool in all",
                       SD_CHANGED_BYTE_LIMIT >> 20);
    event.size = (uint32_t)size;
    event.before = widen(recording, recording->pool + event.offset, size);
    event.after = widen(recording, bytes, size);
    memcpy(recording->pool + event.offset, bytes, size);
    for (uint64_t line = event.offset / SD_LINE;
         event.kind == SD_STORE && line * SD_LINE < event.offset + size; line++) {
        if (!sd_map_put(&recording->is_cached, line, 1))
            SD_PUSH(recording->cached_lines, line * SD_LINE);
    }
    return add(recording, event, marks, err);
}

/* A non-temporal store that changes nothing still takes the cached stores beneath it along. */
static bool matters(const struct sd_recording *recording, const struct sd_event_kind *kind,
                    uint64_t offset, const uint8_t *bytes, size_t size)
{
    return memcmp(recording->pool + offset, bytes, size) != 0 ||
           (kind == SD_NT_STORE && sd_map_get(&recording->is_cached, offset / SD_LINE));
}

enum sd_status sd_recording_store(struct sd_recording *recording, struct sd_event event,
                                  uint64_t size, const uint8_t *bytes, unsigned marks,
                                  struct sd_error *err)
{
    /* Two events on one line are ordered, so a store is split only around a whole line. */
    uint64_t offset = event.offset;
    uint64_t start = 0;
    uint64_t end = 0;
    for (uint64_t done = 0, step; done <= size; done += step) {
        step = done < size ? sd_until_boundary(offset + done, size - done, SD_WORD) : 1;
        bool counts =
            done < size && matters(recording, event.kind, offset + done, bytes + done, step);
        if (end > start && (done == size || (counts && done - end >= SD_LINE))) {
            event.offset = offset + start;
            SD_TRY(add_store(recording, event, end - start, bytes + start, marks, err));
            start = end;
        }
        start = counts && end == start ? done : start;
        end = counts ? done + step : end;
    }
    return SD_OK;
}

enum sd_status sd_recording_order(struct sd_recording *recording, struct sd_event event,
                                  uint64_t size, unsigned marks, struct sd_error *err)
{
    uint64_t start = event.offset - event.offset % SD_LINE;
    uint64_t end = (event.offset + size + SD_LINE - 1) / SD_LINE * SD_LINE;
    if (end - start <= LONG_FLUSH) {
        event.offset = start;
        event.size = (uint32_t)(end - start);
        return add(recording, event, marks, err);
    }
    /* Only the lines that it can affect, which are not worth a warning each. */
    event.size = SD_LINE;
    SD_EACH(line, recording->cached_lines) {
        event.offset = *line;
        if (*line >= start && *line < end)
            SD_TRY(add(recording, event, marks | SD_BY_LIBRARY, err));
    }
    return SD_OK;
}

bool sd_transaction_covers(const struct sd_recording *recording, struct sd_range range)
{
    for (uint64_t before = UINT64_MAX; range.start < range.end && range.start != before;) {
        before = range.start;
        SD_EACH(covered, recording->covered) {
            if (covered->thread == range.thread && covered->start <= range.start &&
                range.start < covered->end)
                range.start = covered->end;
        }
    }
    return range.start >= range.end;
}

void sd_transaction_add(struct sd_recording *recording, struct sd_range range,
                        const struct sd_call_site *site)
{
    bool is_repeated = sd_transaction_covers(recording, range);
    if (site)
        SD_PUSH(recording->additions, (struct sd_addition){.step = recording->steps.count - 1,
                                                           .site = *site,
                                                           .is_repeated = is_repeated});
    if (!is_repeated)
        SD_PUSH(recording->covered, range);
}

void sd_transaction_end(struct sd_recording *recording, uint8_t thread)
{
    size_t kept = 0;
    SD_EACH(covered, recording->covered) {
        if (covered->thread != thread)
            recording->covered.items[kept++] = *covered;
    }
    recording->covered.count = kept;
}

bool sd_ends_process(const char *command)
{
    return strcmp(command, SD_RESTART_LINE) == 0 || sd_starts_with(command, SD_CRASH_LINE_LEAD);
}

bool sd_crash_line_parse(const char *command, uint64_t *point, const char **lost)
{
    if (!sd_starts_with(command, SD_CRASH_LINE_LEAD) ||
        !isdigit((unsigned char)command[strlen(SD_CRASH_LINE_LEAD)]))
        return false;
    char *rest;
    *point = strtoull(command + strlen(SD_CRASH_LINE_LEAD), &rest, 10);
    *lost = *rest ? rest + 1 : NULL;
    return (!*rest || *rest == ' ') && sd_ranges_read(*lost, NULL, 0);
}

static enum sd_status check_command(const char *line, size_t count, struct sd_error *err)
{
    uint64_t point;
    const char *lost;
    if (count == SD_COMMAND_LIMIT)
        return sd_fail(err, SD_EINPUT, "a run is limited to %d commands", SD_COMMAND_LIMIT);
    if (strlen(line) > SD_COMMAND_LENGTH_LIMIT)
        return sd_fail(err, SD_EINPUT, "a command is limited to %d bytes", SD_COMMAND_LENGTH_LIMIT);
    if (sd_starts_with(line, SD_CRASH_LINE_LEAD) && !sd_crash_line_parse(line, &point, &lost))
        return sd_fail(
            err, SD_EINPUT,
            "a crash line takes a number of events and the lost pieces, as in `#crash 12 0-3,7`");
    return SD_OK;
}

enum sd_status sd_commands_parse(char *text, const char *file, struct sd_words *commands,
                                 struct sd_error *err)
{
    long number = 1;
    for (char *line; (line = sd_next_line(&text)) && (*line || (text && *text)); number++) {
        if (check_command(line, commands->count, err) != SD_OK) {
            sd_error_locate(err, file, number);
            return SD_EINPUT;
        }
        SD_PUSH(*commands, line);
    }
    return SD_OK;
}
