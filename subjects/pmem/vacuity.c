/* subjects/pmem/vacuity.c: whether the judge could have failed at all.
 *
 * All crash images of a run agree with its final image, but for the bytes that it has stored to.
 * So a judge that reads none of those in the final image passes every one of them. */
#include "subjects/pmem/run.h"

#include <string.h>

enum {
    PAGE_WORDS = SD_WIRE_PAGE / SD_WORD
};

/* False if there are too many pages. */
static bool guard_stores(const struct sd_recording *recording, struct sd_wire *wire,
                         struct sd_map *index)
{
    wire->guard_count = 0;
    SD_EACH(event, recording->events) {
        for (uint64_t word = event->offset / SD_WORD;
             sd_is_store(event) && word * SD_WORD < event->offset + event->size; word++) {
            struct sd_wire_guard *guard = sd_pmem_guard(wire, index, word * SD_WORD);
            if (!guard)
                return false;
            guard->words[word % PAGE_WORDS / 64] |= UINT64_C(1) << word % 64;
        }
    }
    return true;
}

static bool meets_guarded_word(const struct sd_wire *wire, const struct sd_map *index,
                               uint64_t start, uint64_t end)
{
    for (uint64_t word = start / SD_WORD; word * SD_WORD < end; word++) {
        uint32_t position = sd_map_get(index, word / PAGE_WORDS);
        if (!position)
            word |= PAGE_WORDS - 1;
        else if (wire->guards[position - 1].words[word % PAGE_WORDS / 64] >> word % 64 & 1)
            return true;
    }
    return false;
}

static bool has_read_stores(struct sd_pmem_run *run, const struct sd_map *index)
{
    const struct sd_wire *wire = run->scratch_pool.checker.wire;
    const struct sd_wire_record *records = (const void *)wire->records;
    for (size_t i = 0; i < sd_wire_plain_records(wire); i++) {
        if ((records[i].kind == SD_WIRE_READ || records[i].kind == SD_WIRE_PAGE_READ) &&
            meets_guarded_word(
                wire, index, records[i].offset,
                SD_MIN(records[i].offset + records[i].size, run->recorded.image.size)))
            return true;
    }
    return sd_pool_image_was_accessed(&run->recorded.image) ||
           !sd_scratch_pool_saw_all(&run->scratch_pool);
}

static enum sd_status observe_final(struct sd_pmem_run *run, enum sd_wire_mode mode,
                                    struct sd_observation *observation, struct sd_error *err)
{
    sd_pmem_show(run, &(struct sd_cut){.point = run->recorded.recording.events.count});
    SD_TRY(sd_pool_image_save(&run->recorded.image, err));
    return sd_pmem_observe(&run->scratch_pool, mode, &run->arena, observation, err);
}

enum sd_status sd_pmem_test_reads(struct sd_pmem_run *run, struct sd_error *err)
{
    struct sd_wire *wire = run->scratch_pool.checker.wire;
    struct sd_map index = {0};
    struct sd_observation observation;
    enum sd_status status = SD_OK;
    if (run->shared->reads_stores)
        return SD_OK;
    bool reads_stores = !guard_stores(&run->recorded.recording, wire, &index);
    run->shared->has_stores = run->shared->has_stores || wire->guard_count > 0;
    if (!reads_stores && wire->guard_count > 0) {
        wire->wants_first_read = true;
        status = observe_final(run, SD_WIRE_TRACKING, &observation, err);
        wire->wants_first_read = false;
        /* A judge that fails on guarded pages has met them. */
        reads_stores = status == SD_OK &&
                       (!sd_has_succeeded(observation.exit) || has_read_stores(run, &index));
        sd_pool_image_invalidate_all(&run->recorded.image);
    }
    if (reads_stores)
        run->shared->reads_stores = true;
    sd_map_free(&index);
    return status;
}

/* Whether nonsense in place of the observing input gets the same answer, but for its echo. */
static bool answers_nonsense_alike(struct sd_pmem_run *run)
{
    struct sd_observation nonsense;
    struct sd_error ignored;
    sd_scratch_pool_garble_input(&run->scratch_pool, true);
    enum sd_status status = observe_final(run, SD_WIRE_PLAIN, &nonsense, &ignored);
    sd_scratch_pool_garble_input(&run->scratch_pool, false);
    sd_pool_image_invalidate_all(&run->recorded.image);
    if (status != SD_OK || !sd_has_succeeded(nonsense.exit))
        return false;
    const char *own = run->final.shown;
    const char *other = nonsense.shown;
    while (*own && (*own == *other || *other == SD_NONSENSE))
        own++, other++;
    return !*own && !*other;
}

const char *sd_pmem_vacuity(struct sd_pmem_run *run)
{
    const struct sd_pmem_shared *shared = run->shared;
    bool is_constant = !run->scratch_pool.program->check && !shared->output_varies;
    if (!shared->has_stores)
        return "no store changed the pool, so there was nothing to lose";
    if (is_constant && !run->final.shown[strspn(run->final.shown, " \t\r\n")])
        return run->scratch_pool.program->ignored
                   ? "at every step, the program prints nothing for --observe that --ignore leaves in"
                   : "at every step, the program prints nothing for --observe; is that a command which shows the pool's contents?";
    if (is_constant && answers_nonsense_alike(run))
        return "at every step, the program answers --observe as it answers nonsense; is that a command which shows the pool's contents?";
    if (shared->reads_stores)
        return NULL;
    return run->scratch_pool.program->check
               ? "the check command reads no byte that the program has changed, so every crash image would pass"
               : "to answer --observe, the program reads no byte that it has changed, so every crash image would pass";
}
