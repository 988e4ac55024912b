#include "sim/machine/injection.h"

#include "sim/machine/run.h"

#include <stdio.h>
#include <string.h>

struct sd_injector sd_injector;
struct sd_strike sd_last_strike;

static void tell(enum sd_fallible kind, enum sd_amount_done progress)
{
    static const char *const done[SD_PROGRESS_COUNT] = {[SD_NOTHING_DONE] = "",
                                                        [SD_HALF_DONE] = " halfway",
                                                        [SD_ALL_DONE] =
                                                            ", though it has taken effect"};
    char text[128];
    int length = snprintf(text, sizeof text, "injected error: the next %s fails%s\n",
                          sd_fallible_names[kind], done[progress]);
    sd_record_output(text, (size_t)length);
}

static bool has_waited_in_queue(enum sd_fallible kind)
{
    return (kind == SD_FAILED_WRITE || kind == SD_FAILED_BARRIER) &&
           sd_recorder.attribution.issuer[0] != 0;
}

static struct sd_call_site site_of(enum sd_fallible kind)
{
    struct sd_call_site site = {0};
    if (!has_waited_in_queue(kind))
        return sd_run_stack();
    memcpy(site.frames, sd_recorder.attribution.issuer, sizeof sd_recorder.attribution.issuer);
    return site;
}

static size_t depth_of(const struct sd_call_site *site)
{
    size_t depth = 0;
    while (depth < SD_STACK_DEPTH && site->frames[depth])
        depth++;
    return depth;
}

/* Only two whole stacks can be aligned at their outer ends. */
static void note_sequel(void)
{
    const struct sd_call_site *failed = &sd_last_strike.site;
    sd_run_need_stack();
    const struct sd_call_site next = sd_run_stack();
    size_t depth = depth_of(failed);
    size_t next_depth = depth_of(&next);
    if (depth == 0 || next_depth == 0 || depth == SD_STACK_DEPTH || next_depth == SD_STACK_DEPTH)
        return;
    while (depth > 1 && next_depth > 1 &&
           failed->frames[depth - 1] == next.frames[next_depth - 1]) {
        depth--;
        next_depth--;
    }
    /* In a loop the stacks are equal, and say nothing of which function holds it. */
    if (failed->frames[depth - 1] != next.frames[next_depth - 1])
        sd_last_strike.swallowing_depth = depth;
}

const struct sd_injection *sd_inject(enum sd_fallible kind)
{
    struct sd_injector *injector = &sd_injector;
    if (!injector->is_armed)
        return NULL;
    if (injector->awaits_sequel && injector->has_struck)
        note_sequel();
    injector->awaits_sequel = false;
    uint32_t ordinal = ++injector->counts.all[kind];
    for (const struct sd_injection *each = injector->planned;
         each < injector->planned + injector->count; each++) {
        if (sd_fallible_bit(each->kind) != sd_fallible_bit(kind) || each->ordinal != ordinal)
            continue;
        sd_run_need_stack();
        injector->has_struck = true;
        injector->awaits_sequel = !has_waited_in_queue(kind);
        memcpy(injector->counts.past, injector->counts.all, sizeof injector->counts.past);
        sd_last_strike = (struct sd_strike){.kind = kind, .site = site_of(kind)};
        tell(kind, each->progress);
        return each;
    }
    return NULL;
}

struct sd_aside sd_step_aside(void)
{
    struct sd_aside aside = {.log = sd_recorder.log, .is_armed = sd_injector.is_armed};
    sd_record_stop();
    sd_injector.is_armed = false;
    aside.mark = sd_memory_mark();
    return aside;
}

void sd_step_back(const struct sd_aside *aside)
{
    sd_memory_rollback(&aside->mark);
    sd_injector.is_armed = aside->is_armed;
    sd_record_start(aside->log);
}
