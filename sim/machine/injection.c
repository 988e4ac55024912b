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

const struct sd_injection *sd_inject(enum sd_fallible kind)
{
    struct sd_injector *injector = &sd_injector;
    if (!injector->is_armed)
        return NULL;
    uint32_t ordinal = ++injector->counts.all[kind];
    for (const struct sd_injection *each = injector->planned;
         each < injector->planned + injector->count; each++) {
        if (sd_fallible_bit(each->kind) != sd_fallible_bit(kind) || each->ordinal != ordinal)
            continue;
        sd_run_need_stack();
        injector->has_struck = true;
        memcpy(injector->counts.past, injector->counts.all, sizeof injector->counts.past);
        sd_last_strike = (struct sd_strike){.kind = kind, .site = sd_run_stack()};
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
