/* sim/record/pmem/recorder.c: turns what the preloaded library has logged into a recording. */
#include "sim/record/pmem/scratch_pool.h"

#include "base/file.h"
#include "models/formats/store_log.h"
#include "sim/machine/source.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FUNCTION_LIMIT = 4096 /* An address this far past the last line belongs to other code. */
};

void sd_take_free(struct sd_take *take)
{
    sd_recording_free(&take->recording);
    sd_canvas_close(&take->canvas);
}

static enum sd_status open_take(struct sd_stage *stage, const char *start, const char *sized,
                                struct sd_take *take, struct sd_error *err)
{
    struct stat status;
    if (stat(sized, &status) != 0 || status.st_size == 0 ||
        (uint64_t)status.st_size > SD_POOL_SIZE_LIMIT)
        return sd_fail(
            err, SD_EINPUT,
            "%s: the pool must be a file of up to 1 TiB that is there at the end, and not empty",
            stage->program->pool);
    take->missed = UINT64_MAX;
    take->recording.size = (uint64_t)status.st_size;
    SD_TRY(sd_canvas_open(&take->canvas, start, take->recording.size, stage->path, err));
    take->recording.pool = take->canvas.bytes;
    return SD_OK;
}

static void close_take(struct sd_take *take)
{
    SD_EACH(event, take->recording.events) {
        if (sd_is_store(event))
            sd_canvas_touch(&take->canvas, event->offset, event->size);
    }
}

static struct sd_call_site site_of(struct sd_stage *stage, const struct sd_wire *wire,
                                   const struct sd_wire_record *record)
{
    struct sd_call_site site = {0};
    for (size_t i = 0; i < SD_SITE_DEPTH && record->frames[i].module - 1 < SD_WIRE_MODULES; i++)
        site.frames[i] = sd_spots_add(
            &stage->spots, (struct sd_spot){.module = wire->modules[record->frames[i].module - 1],
                                            .address = record->frames[i].address});
    return site;
}

static enum sd_status add_record(struct sd_recording *recording,
                                 const struct sd_wire_record *record, struct sd_call_site site,
                                 struct sd_error *err)
{
    static const enum sd_event_kind kinds[SD_WIRE_FENCE + 1] = {[SD_WIRE_NT_STORE] = SD_NT_STORE,
                                                                [SD_WIRE_CLWB] = SD_CLWB,
                                                                [SD_WIRE_CLFLUSH] = SD_CLFLUSH,
                                                                [SD_WIRE_FENCE] = SD_FENCE};
    uint64_t start = SD_MIN(record->offset, recording->size);
    uint64_t size = SD_MIN(record->size, recording->size - start);
    struct sd_range range = {start, start + size, record->thread};
    if (record->kind == SD_WIRE_TX_END)
        sd_transaction_end(recording, record->thread);
    else if (record->kind > SD_WIRE_FENCE)
        sd_transaction_add(recording, range, record->kind == SD_WIRE_TX_ADD ? &site : NULL);
    if (record->kind > SD_WIRE_FENCE)
        return SD_OK;

    bool is_locked = record->flags & SD_WIRE_LOCKED;
    unsigned marks =
        (record->flags & SD_WIRE_BY_LIBRARY ? SD_BY_LIBRARY : 0U) |
        (record->kind == SD_WIRE_CHANGE ? SD_INFERRED : 0U) |
        (record->flags & SD_WIRE_IN_TRANSACTION && !sd_transaction_covers(recording, range)
             ? SD_UNLOGGED
             : 0U);
    struct sd_event event = {.kind = kinds[record->kind],
                             .locked = is_locked,
                             .thread = record->thread % 32,
                             .grain = marks & SD_INFERRED           ? SD_LINE
                                      : is_locked && size > SD_WORD ? 2 * SD_WORD
                                                                    : SD_WORD,
                             .offset = start,
                             .site = site};
    return sd_is_store(&event) ? sd_recording_store(recording, event, size,
                                                    (const uint8_t *)(record + 1), marks, err)
                               : sd_recording_order(recording, event, size, marks, err);
}

/* Before its first change a page must be as the run found it. Otherwise the program has emptied or
 * written the file, and stores that restore the old bytes would pass for none. */
static void compare_page(struct sd_take *take, struct sd_map *opened,
                         const struct sd_wire_record *record)
{
    if (record->offset < take->recording.size &&
        !sd_map_put(opened, record->offset / SD_WIRE_PAGE, 1) &&
        sd_wire_page_hash(take->recording.pool + record->offset) != record->size)
        take->missed = SD_MIN(take->missed, record->offset);
}

static enum sd_status read_wire(struct sd_stage *stage, const struct sd_wire *wire,
                                const struct sd_words *commands, struct sd_take *take,
                                struct sd_map *opened, struct sd_error *err)
{
    struct sd_recording *recording = &take->recording;
    size_t count = commands ? SD_MIN(commands->count, wire->feeding / 2) : 0;
    sd_recording_begin_chapter(recording, commands && commands->count ? "start-up" : "the program");
    for (uint64_t used = 0;;) {
        const struct sd_wire_record *record = (const void *)(wire->records + used);
        bool is_end = used == wire->used;
        if (!is_end &&
            (wire->used > SD_WIRE_SIZE - sizeof *wire || record->size > SD_POOL_SIZE_LIMIT ||
             sd_wire_record_size(record) > wire->used - used))
            return sd_fail(err, SD_EINPUT, "the program has overwritten its own recording");
        while (commands &&
               recording->chapters.count <= (is_end ? count : SD_MIN(count, record->command)))
            sd_recording_begin_chapter(recording, commands->items[recording->chapters.count - 1]);
        if (is_end)
            return SD_OK;
        if (commands && record->command > count && !recording->shutdown)
            recording->shutdown = recording->events.count;
        if (record->kind == SD_WIRE_OPENED)
            compare_page(take, opened, record);
        else
            SD_TRY(add_record(recording, record, site_of(stage, wire, record), err));
        used += sd_wire_record_size(record);
    }
}

static enum sd_status finish(struct sd_stage *stage, const struct sd_wire *wire, const char *start,
                             const struct sd_words *commands, struct sd_take *take,
                             struct sd_error *err)
{
    const struct sd_pmem_program *program = stage->program;
    if (!sd_has_succeeded(take->ending))
        return SD_OK;
    if (!wire->is_loaded)
        return sd_fail(err, SD_EINPUT,
                       "%s did not load Sundew's recorder; is it set-uid, or not for x86-64?",
                       program->words.items[0]);
    if (wire->has_straggler)
        return sd_fail(
            err, SD_EINPUT,
            "the program ended while a process that it had started was still using %s, so that was killed; make the program wait for it",
            program->pool);
    if (!wire->has_mapped)
        return sd_fail(
            err, SD_EINPUT,
            "the program never maps %s shared, or does so from a statically linked helper",
            program->pool);
    SD_TRY(open_take(stage, start, wire->pool, take, err));
    struct sd_map opened = {0};
    enum sd_status status = read_wire(stage, wire, commands, take, &opened, err);
    sd_map_free(&opened);
    SD_TRY(status);
    close_take(take);
    for (size_t i = 0; i < SD_MIN(wire->module_count, (uint32_t)SD_WIRE_MODULES); i++)
        sd_spots_add(&stage->spots, (struct sd_spot){.module = wire->modules[i]});
    take->recording.lacks_hooks = !wire->has_hooks;
    if (take->missed == UINT64_MAX)
        take->missed = sd_canvas_compare(&take->canvas, wire->pool);
    return SD_OK;
}

enum sd_status sd_record_for_real(struct sd_stage *stage, enum sd_streams streams,
                                  struct sd_take *take, struct sd_error *err)
{
    const struct sd_pmem_program *program = stage->program;
    const struct sd_words *commands = program->is_fed ? &program->commands : NULL;
    const char **words = SD_NEW(&stage->arena, const char *, program->words.count + 1);
    struct sd_launcher launcher = {
        .words = memcpy(words, program->words.items, program->words.count * sizeof *words),
        .program = program,
        .preload = stage->preload,
        .halt = &stage->halt};
    enum sd_status status = sd_launcher_open(&launcher, "", err);
    if (status == SD_OK) {
        launcher.wire->mode = SD_WIRE_RECORDING;
        snprintf(launcher.wire->pool, sizeof launcher.wire->pool, "%s", program->pool);
        status = sd_launcher_feed(&launcher, commands, streams, 0, &take->ending, err);
        stage->time = launcher.wire->time;
    }
    if (status == SD_OK && *launcher.wire->trouble)
        status = sd_fail(err, SD_ELIMIT, "Sundew cannot follow the program: %.255s",
                         launcher.wire->trouble);
    if (status == SD_OK)
        status = finish(stage, launcher.wire, program->start, commands, take, err);
    sd_launcher_close(&launcher);
    return status;
}

enum sd_status sd_record_on_copy(struct sd_stage *stage, const char *start,
                                 struct sd_words commands, struct sd_take *take,
                                 struct sd_error *err)
{
    SD_TRY(sd_stage_run(stage, start, commands, SD_WIRE_RECORDING, &take->ending, err));
    return finish(stage, stage->runner.wire, start, &commands, take, err);
}

enum sd_status sd_record_from_log(struct sd_stage *stage, struct sd_take *take,
                                  struct sd_error *err)
{
    const struct sd_pmem_program *program = stage->program;
    struct sd_arena arena = {0};
    char *text;
    if (!program->start)
        return sd_fail(err, SD_EINPUT, "%s must exist, as it was when the log began",
                       program->pool);
    SD_TRY(open_take(stage, program->start, program->start, take, err));
    enum sd_status status =
        sd_read_text_up_to(program->store_log, SD_FILE_LIMIT, &arena, &text, err);
    if (status == SD_OK)
        status = sd_store_log_parse(text, program->store_log, program->pool, &take->recording,
                                    &stage->spots, err);
    close_take(take);
    sd_arena_free(&arena);
    return status;
}

static void resolve_module(struct sd_spots *spots, const char *module)
{
    struct sd_sources sources = {0};
    int file = open(module, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    if (elf)
        sd_sources_read(&sources, elf, NULL, &spots->arena);
    SD_EACH(spot, spots->all) {
        if (!spot->module || strcmp(spot->module, module) != 0)
            continue;
        struct sd_source_line source = sd_sources_find(&sources, spot->address);
        bool is_known = source.path && sources.items &&
                        spot->address <= SD_LAST(sources).address + FUNCTION_LIMIT;
        spot->path = is_known ? source.path : "";
        spot->line = is_known ? source.line : 0;
    }
    free(sources.items);
    elf_end(elf);
    if (file >= 0)
        close(file);
}

void sd_spots_resolve(struct sd_spots *spots)
{
    SD_EACH(spot, spots->all) {
        if (!spot->path)
            resolve_module(spots, spot->module);
    }
}
