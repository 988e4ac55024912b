#include "oracle/finding.h"

const char *const sd_technique_names[SD_TECHNIQUE_COUNT] = {
    "delays",        "merging",        "schedule-reduction", "read-pruning",
    "recovery-memo", "prefix-sharing", "idle-skipping"};
const char *const sd_strategy_names[SD_STRATEGY_COUNT] = {"lazy", "brute", "flytrap", "drops"};
const char *const sd_fate_names[SD_FATE_COUNT] = {"none", "persisted", "lost", "torn"};

const char *sd_event_term(const struct sd_settings *settings, enum sd_event_kind kind, bool erases)
{
    if (settings->profile->step && kind == SD_STORE)
        return settings->profile->step;
    const struct sd_terms *terms = settings->terms;
    const char *const names[] = {[SD_STORE] = erases ? "erase" : terms->store,
                                 [SD_NT_STORE] = "nt-store",
                                 [SD_CLWB] = terms->flush,
                                 [SD_CLFLUSH] = settings->medium == SD_MEMORY_DEVICE ? "clflush"
                                                                                     : terms->flush,
                                 [SD_FENCE] = terms->fence};
    return names[kind];
}

static struct sd_words keep_words(struct sd_words words, struct sd_arena *arena)
{
    words.items = SD_KEEP(arena, words);
    SD_EACH(word, words)
        *word = sd_arena_string(arena, *word);
    return words;
}

const struct sd_settings *sd_settings_keep(const struct sd_settings *settings,
                                           struct sd_arena *arena)
{
    struct sd_settings *copy = sd_arena_copy(arena, settings, sizeof *settings);
    const char **texts[] = {&copy->target,        &copy->path,
                            &copy->unit,          &copy->port_name,
                            &copy->model,         &copy->model_description,
                            &copy->contract.name, &copy->contract.summary};
    for (size_t i = 0; i < SD_COUNT(texts); i++)
        *texts[i] = sd_arena_string(arena, *texts[i]);
    copy->options = keep_words(copy->options, arena);
    copy->bugs = keep_words(copy->bugs, arena);
    return copy;
}
