/* sim/record/pmem/recorder.c: turns what the preloaded library has logged into a recording. */
#include "sim/record/pmem/scratch_pool.h"

#include "base/file.h"
#include "models/devices/x86.h"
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

void sd_recorded_run_free(struct sd_recorded_run *recorded)
{
    sd_recording_free(&recorded->recording);
    sd_pool_image_close(&recorded->image);
}

static enum sd_status open_recorded(struct sd_scratch_pool *scratch_pool, const char *start,
                                    const char *sized, struct sd_recorded_run *recorded,
                                    struct sd_error *err)
{
    struct stat status;
    if (stat(sized, &status) != 0 || status.st_size == 0 ||
        (uint64_t)status.st_size > SD_POOL_SIZE_LIMIT)
        return sd_fail(
            err, SD_EINPUT,
            "%s: the pool must be a file of up to 1 TiB that is there at the end, and not empty",
            scratch_pool->program->pool);
    recorded->missed = UINT64_MAX;
    recorded->recording.size = (uint64_t)status.st_size;
    SD_TRY(sd_pool_image_open(&recorded->image, start, recorded->recording.size, scratch_pool->path,
                              err));
    recorded->recording.pool = recorded->image.bytes;
    return SD_OK;
}

static void touch_stores(const struct sd_recording *recording, struct sd_pool_image *image)
{
    SD_EACH(event, recording->events) {
        if (sd_is_store(event))
            sd_pool_image_touch(image, event->offset, event->size);
    }
}

static struct sd_call_site site_of(struct sd_scratch_pool *scratch_pool, const struct sd_wire *wire,
                                   const struct sd_wire_record *record)
{
    struct sd_call_site site = {0};
    for (size_t i = 0; i < SD_SITE_DEPTH && record->frames[i].module - 1 < SD_WIRE_MODULES; i++)
        site.frames[i] = sd_code_locations_add(
            &scratch_pool->locations,
            (struct sd_code_location){.module = wire->modules[record->frames[i].module - 1],
                                      .address = record->frames[i].address});
    return site;
}

static enum sd_status add_record(struct sd_recording *recording,
                                 const struct sd_wire_record *record, struct sd_call_site site,
                                 struct sd_error *err)
{
    static const struct sd_event_kind *const kinds[SD_WIRE_FENCE + 1] = {
        [SD_WIRE_STORE] = SD_STORE, [SD_WIRE_NT_STORE] = SD_NT_STORE, [SD_WIRE_CHANGE] = SD_STORE,
        [SD_WIRE_CLWB] = SD_CLWB,   [SD_WIRE_CLFLUSH] = SD_CLFLUSH,   [SD_WIRE_FENCE] = SD_FENCE};
    uint64_t start = SD_MIN(record->offset, recording->size);
    uint64_t size = SD_MIN(record->size, recording->size - start);
    struct sd_range range = {.start = start, .end = start + size, .thread = record->thread};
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
    uint8_t grain = is_locked && size > SD_WORD ? 2 * SD_WORD : SD_WORD;
    if (marks & SD_INFERRED)
        grain = SD_LINE;
    struct sd_event event = {.kind = kinds[record->kind],
                             .locked = is_locked,
                             .thread = record->thread % 32,
                             .grain = grain,
                             .offset = start,
                             .site = site};
    return sd_is_store(&event) ? sd_recording_store(recording, event, size,
                                                    (const uint8_t *)(record + 1), marks, err)
                               : sd_recording_order(recording, event, size, marks, err);
}

/* Before its first change a page must be as the run found it. Otherwise the program has emptied or
 * written the file, and stores that restore the old bytes would pass for none. */
static void compare_page(struct sd_recorded_run *recorded, struct sd_map *opened,
                         const struct sd_wire_record *record)
{
    if (record->offset < recorded->recording.size &&
        !sd_map_put(opened, record->offset / SD_WIRE_PAGE, 1) &&
        sd_wire_page_hash(recorded->recording.pool + record->offset) != record->size)
        recorded->missed = SD_MIN(recorded->missed, record->offset);
}

static void note_print(struct sd_recording *recording, uint64_t printed)
{
    uint64_t size = SD_MIN(printed, recording->output.count);
    if (size > (recording->prints.count > 0 ? SD_LAST(recording->prints).size : 0))
        SD_PUSH(recording->prints,
                (struct sd_pmem_print){.event = recording->events.count, .size = size});
}

static enum sd_status read_wire(struct sd_scratch_pool *scratch_pool, const struct sd_wire *wire,
                                const struct sd_words *commands, struct sd_recorded_run *recorded,
                                struct sd_map *opened, struct sd_error *err)
{
    struct sd_recording *recording = &recorded->recording;
    size_t count = commands ? SD_MIN(commands->count, wire->feeding / 2) : 0;
    sd_recording_begin_step(recording, commands && commands->count ? "start-up" : "the program");
    for (uint64_t used = 0;;) {
        const struct sd_wire_record *record = (const void *)(wire->records + used);
        bool is_end = used == wire->used;
        if (!is_end &&
            (wire->used > SD_WIRE_SIZE - sizeof *wire || record->size > SD_POOL_SIZE_LIMIT ||
             sd_wire_record_size(record) > wire->used - used))
            return sd_fail(err, SD_EINPUT, "the program has overwritten its own recording");
        while (commands &&
               recording->steps.count <= (is_end ? count : SD_MIN(count, record->command)))
            sd_recording_begin_step(recording, commands->items[recording->steps.count - 1]);
        if (is_end)
            return SD_OK;
        if (commands && record->command > count && !recording->shutdown)
            recording->shutdown = recording->events.count;
        note_print(recording, record->printed);
        if (record->kind == SD_WIRE_OPENED)
            compare_page(recorded, opened, record);
        else
            SD_TRY(add_record(recording, record, site_of(scratch_pool, wire, record), err));
        used += sd_wire_record_size(record);
    }
}

/* The recording's pool is the image, which ends as the process has left it. */
static enum sd_status read_run(struct sd_scratch_pool *scratch_pool, const struct sd_wire *wire,
                               const struct sd_words *commands, struct sd_pool_image *image,
                               struct sd_recorded_run *recorded, struct sd_error *err)
{
    struct sd_map opened = {0};
    enum sd_status status = read_wire(scratch_pool, wire, commands, recorded, &opened, err);
    sd_map_free(&opened);
    SD_TRY(status);
    touch_stores(&recorded->recording, image);
    for (size_t i = 0; i < SD_MIN(wire->module_count, (uint32_t)SD_WIRE_MODULES); i++)
        sd_code_locations_add(&scratch_pool->locations,
                              (struct sd_code_location){.module = wire->modules[i]});
    recorded->recording.lacks_hooks = !wire->has_hooks;
    if (recorded->missed == UINT64_MAX)
        recorded->missed = sd_pool_image_compare(image, wire->pool);
    return SD_OK;
}

static enum sd_status finish(struct sd_scratch_pool *scratch_pool,
                             const struct sd_launcher *launcher, const char *start,
                             const struct sd_words *commands, struct sd_recorded_run *recorded,
                             struct sd_error *err)
{
    const struct sd_pmem_program *program = scratch_pool->program;
    const struct sd_wire *wire = launcher->wire;
    if (!sd_has_succeeded(recorded->ending))
        return SD_OK;
    if (program->check)
        sd_launcher_output(launcher, 0, &recorded->recording.output);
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
    SD_TRY(open_recorded(scratch_pool, start, wire->pool, recorded, err));
    return read_run(scratch_pool, wire, commands, &recorded->image, recorded, err);
}

enum sd_status sd_record_for_real(struct sd_scratch_pool *scratch_pool, enum sd_streams streams,
                                  struct sd_recorded_run *recorded, struct sd_error *err)
{
    const struct sd_pmem_program *program = scratch_pool->program;
    const struct sd_words *commands = program->is_fed ? &program->commands : NULL;
    const char **words = SD_NEW(&scratch_pool->arena, const char *, program->words.count + 1);
    struct sd_launcher launcher = {
        .words = memcpy(words, program->words.items, program->words.count * sizeof *words),
        .program = program,
        .preload = scratch_pool->preload,
        .halt = &scratch_pool->halt};
    enum sd_status status = sd_launcher_open(&launcher, "", err);
    if (status == SD_OK) {
        launcher.wire->mode = SD_WIRE_RECORDING;
        snprintf(launcher.wire->pool, sizeof launcher.wire->pool, "%s", program->pool);
        status = sd_launcher_feed(&launcher, commands, streams, 0, &recorded->ending, err);
        scratch_pool->time = launcher.wire->time;
    }
    if (status == SD_OK && *launcher.wire->trouble)
        status = sd_fail(err, SD_ELIMIT, "Sundew cannot follow the program: %.255s",
                         launcher.wire->trouble);
    if (status == SD_OK)
        status = finish(scratch_pool, &launcher, program->start, commands, recorded, err);
    sd_launcher_close(&launcher);
    return status;
}

enum sd_status sd_record_on_copy(struct sd_scratch_pool *scratch_pool, const char *start,
                                 struct sd_words commands, struct sd_recorded_run *recorded,
                                 struct sd_error *err)
{
    SD_TRY(sd_scratch_pool_run(scratch_pool, start, commands, SD_WIRE_RECORDING, &recorded->ending,
                               err));
    return finish(scratch_pool, &scratch_pool->runner, start, &commands, recorded, err);
}

static void undo_stores(const struct sd_recording *recording)
{
    for (size_t i = recording->events.count; i-- > 0;) {
        const struct sd_event *event = &recording->events.items[i];
        for (size_t byte = 0; sd_is_store(event) && byte < event->size; byte++)
            recording->pool[event->offset + byte] = (uint8_t)event->before[byte];
    }
}

enum sd_status sd_record_recovery(struct sd_scratch_pool *scratch_pool, struct sd_pool_image *image,
                                  struct sd_recorded_run *recorded, struct sd_error *err)
{
    struct sd_wire *wire = scratch_pool->checker.wire;
    struct sd_recording *recording = &recorded->recording;
    recorded->missed = UINT64_MAX;
    recording->size = image->size;
    recording->pool = image->bytes;
    wire->has_hooks = false;
    SD_TRY(sd_pool_image_save(image, err));
    enum sd_status status =
        sd_scratch_pool_recover(scratch_pool, SD_WIRE_RECORDING, &recorded->ending, err);
    if (status == SD_OK && sd_has_succeeded(recorded->ending))
        status = read_run(scratch_pool, wire, NULL, image, recorded, err);
    undo_stores(recording);
    sd_pool_image_invalidate_all(image);
    return status;
}

enum sd_status sd_record_from_log(struct sd_scratch_pool *scratch_pool,
                                  struct sd_recorded_run *recorded, struct sd_error *err)
{
    const struct sd_pmem_program *program = scratch_pool->program;
    struct sd_arena arena = {0};
    char *text;
    if (!program->start)
        return sd_fail(err, SD_EINPUT, "%s must exist, as it was when the log began",
                       program->pool);
    SD_TRY(open_recorded(scratch_pool, program->start, program->start, recorded, err));
    enum sd_status status =
        sd_read_text_up_to(program->store_log, SD_FILE_LIMIT, &arena, &text, err);
    if (status == SD_OK)
        status = sd_store_log_parse(text, program->store_log, program->pool, &recorded->recording,
                                    &scratch_pool->locations, err);
    touch_stores(&recorded->recording, &recorded->image);
    sd_arena_free(&arena);
    return status;
}

static void resolve_module(struct sd_code_locations *locations, const char *module)
{
    struct sd_sources sources = {0};
    int file = open(module, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    if (elf)
        sd_sources_read(&sources, elf, NULL, &locations->arena);
    SD_EACH(code, locations->all) {
        if (!code->module || strcmp(code->module, module) != 0)
            continue;
        struct sd_source_line source = sd_sources_find(&sources, code->address);
        bool is_known = source.path && sources.items &&
                        code->address <= SD_LAST(sources).address + FUNCTION_LIMIT;
        code->path = is_known ? source.path : "";
        code->line = is_known ? source.line : 0;
    }
    free(sources.items);
    elf_end(elf);
    if (file >= 0)
        close(file);
}

void sd_code_locations_resolve(struct sd_code_locations *locations)
{
    SD_EACH(code, locations->all) {
        if (!code->path)
            resolve_module(locations, code->module);
    }
}
