#include "oracle/finding.h"

const char *const sd_strategy_names[SD_STRATEGY_COUNT] = {"lazy", "brute", "flytrap", "drops"};
const char *const sd_fate_names[SD_FATE_COUNT] = {"none", "persisted", "lost", "torn"};

const char *sd_event_term(const struct sd_setup *setup, enum sd_event_kind kind, bool erases)
{
    if (setup->program && kind == SD_STORE)
        return "call";
    const struct sd_terms *terms = setup->terms;
    const char *const names[] = {[SD_STORE] = erases ? "erase" : terms->store,
                                 [SD_NT_STORE] = "nt-store",
                                 [SD_CLWB] = terms->flush,
                                 [SD_CLFLUSH] =
                                     setup->medium == SD_MEMORY_DEVICE ? "clflush" : terms->flush,
                                 [SD_FENCE] = terms->fence};
    return names[kind];
}
