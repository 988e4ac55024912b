#include "tests/support/parsers.h"

#include "explore/fuzz/corpus.h"
#include "explore/fuzz/seed.h"
#include "explore/run/ledger.h"
#include "models/formats/litmus.h"
#include "models/formats/store_log.h"
#include "models/formats/workload.h"
#include "subjects/subjects.h"
#include "traces/finding_text.h"
#include "traces/trace.h"

#include <assert.h>
#include <string.h>

enum {
    POOL_SIZE = 1 << 16
};

static const char *written(const struct sd_port_seed *seed, struct sd_arena *arena)
{
    struct sd_text text = {0};
    sd_port_seed_format(seed, seed->workload.calls.count, &text);
    return sd_text_finish(&text, arena);
}

/* Traces and seeds keep a workload as text, so that text must give the same workload again. */
static void require_round_trip(const struct sd_port_seed *seed, struct sd_arena *arena)
{
    struct sd_port_seed again = {0};
    struct sd_error err;
    const char *text = written(seed, arena);
    enum sd_status status = sd_port_seed_parse(text, "again", arena, &again, &err);
    assert(status == SD_OK);
    assert(strcmp(text, written(&again, arena)) == 0);
    sd_port_seed_free(&again);
}

static enum sd_status read_calls(const char *file, bool is_jlang, struct sd_arena *arena,
                                 struct sd_error *err)
{
    struct sd_port_seed seed = {0};
    char *text;
    SD_TRY(sd_read_text(file, arena, &text, err));
    enum sd_status status = is_jlang ? sd_jlang_parse(text, file, arena, &seed.workload, err)
                                     : sd_workload_parse(text, file, 1, arena, &seed.workload, err);
    if (status == SD_OK && !seed.workload.unsupported)
        require_round_trip(&seed, arena);
    sd_port_seed_free(&seed);
    return status;
}

static enum sd_status read_workload(const char *file, struct sd_arena *arena, struct sd_error *err)
{
    return read_calls(file, false, arena, err);
}

static enum sd_status read_jlang(const char *file, struct sd_arena *arena, struct sd_error *err)
{
    return read_calls(file, true, arena, err);
}

static enum sd_status read_litmus(const char *file, struct sd_arena *arena, struct sd_error *err)
{
    struct sd_litmus litmus = {0};
    enum sd_status status = sd_litmus_read(file, arena, &litmus, err);
    sd_litmus_free(&litmus);
    return status;
}

static enum sd_status read_store_log(const char *file, struct sd_arena *arena, struct sd_error *err)
{
    struct sd_recording recording = {.size = POOL_SIZE, .pool = SD_NEW(arena, uint8_t, POOL_SIZE)};
    struct sd_code_locations locations = {0};
    struct sd_text again = {0};
    char *text;
    SD_TRY(sd_read_text(file, arena, &text, err));
    enum sd_status status = sd_store_log_parse(text, file, "pool", &recording, &locations, err);
    if (status == SD_OK)
        sd_store_log_write(&again, &recording, &locations, "pool");
    free(again.items);
    sd_code_locations_free(&locations);
    sd_recording_free(&recording);
    return status;
}

static enum sd_status read_seed(const char *file, struct sd_arena *arena, struct sd_error *err)
{
    struct sd_port_seed seed = {0};
    const char *target;
    char *text;
    SD_TRY(sd_read_text(file, arena, &text, err));
    SD_TRY(sd_seed_unwrap(&text, &target, err));
    enum sd_status status = sd_port_seed_parse(text, file, arena, &seed, err);
    if (status == SD_OK)
        require_round_trip(&seed, arena);
    sd_port_seed_free(&seed);
    return status;
}

static enum sd_status read_trace(const char *file, struct sd_arena *arena, struct sd_error *err)
{
    struct sd_finding finding;
    struct sd_text text = {0};
    SD_TRY(sd_trace_read(file, sd_profiles, arena, &finding, err));
    sd_finding_text(&text, &finding, false);
    sd_trace_write(&text, &finding);
    free(text.items);
    return SD_OK;
}

static enum sd_status read_ledger(const char *file, struct sd_arena *arena, struct sd_error *err)
{
    (void)arena;
    struct sd_ledger ledger;
    sd_ledger_init(&ledger);
    enum sd_status status = sd_ledger_read(&ledger, file, err);
    sd_ledger_free(&ledger);
    return status;
}

const struct parser parsers[] = {{"workload", read_workload}, {"j-lang", read_jlang},
                                 {"litmus", read_litmus},     {"store-log", read_store_log},
                                 {"corpus", read_seed},       {"trace", read_trace},
                                 {"ledger", read_ledger}};
