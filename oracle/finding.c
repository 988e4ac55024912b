#include "oracle/finding.h"

const char *const sd_technique_names[SD_TECHNIQUE_COUNT] = {
    "delays",        "merging",        "schedule-reduction", "read-pruning",
    "recovery-memo", "prefix-sharing", "idle-skipping",      "checksum-choices"};
const char *const sd_strategy_names[SD_STRATEGY_COUNT] = {"lazy", "brute", "flytrap", "drops"};
const char *const sd_cause_kind_names[SD_CAUSE_KIND_COUNT] = {"untested", "order", "atomicity",
                                                              "recovery", "omission"};
const char *const sd_cause_kind_phrases[SD_CAUSE_KIND_COUNT] = {
    "", "an order that is not enforced", "an update that is not atomic",
    "a state that recovery mishandles", "an update that is left out, or that recovery misreads"};
const char *const sd_recovery_action_names[SD_RECOVERY_ACTION_COUNT] = {"load", "branch", "runs",
                                                                        "store", "unread"};
const char *const sd_fate_names[SD_FATE_COUNT] = {"none", "persisted", "lost", "torn"};
const char *const sd_standing_names[SD_STANDING_COUNT] = {"durable", "pending", "torn", "lost"};

const char *sd_event_term(const struct sd_settings *settings, const struct sd_event_kind *kind)
{
    return settings->profile->step && kind->role == SD_ROLE_STORE ? settings->profile->step
                                                                  : kind->name;
}

const char *sd_store_noun(const struct sd_settings *settings, const struct sd_event_kind *kind)
{
    return kind->noun ? kind->noun : sd_event_term(settings, kind);
}

uint64_t sd_extent_weight(const struct sd_shown_extent *extent)
{
    return (uint64_t)extent->culprit << 40 | (uint64_t)extent->standing << 32 |
           (uint32_t)extent->event;
}

const struct sd_shown_extent *sd_chief_extent(const struct sd_region *region)
{
    const struct sd_shown_extent *chief = region->items;
    SD_EACH(extent, *region) {
        if (sd_extent_weight(extent) > sd_extent_weight(chief))
            chief = extent;
    }
    return chief;
}

struct sd_tuning sd_tuning_of(const struct sd_settings *settings)
{
    return (struct sd_tuning){.tear = settings->tear,
                              .split_cas16 = settings->split_cas16,
                              .flytrap = settings->strategy == SD_FLYTRAP};
}

enum sd_status sd_settings_take_device(struct sd_settings *settings, struct sd_model *model,
                                       struct sd_error *err)
{
    SD_TRY(sd_model_tune(model, sd_tuning_of(settings), err));
    settings->tear = model->tuning.tear;
    settings->model = model->name;
    settings->model_description = model->description;
    settings->terms = model->terms;
    settings->place_size = model->geometry.erase_size;
    return sd_model_find(model->name, &settings->device, err);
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
                            &copy->symbol,        &copy->port_name,
                            &copy->model,         &copy->model_description,
                            &copy->contract.name, &copy->contract.summary,
                            &copy->start,         &copy->start_digest,
                            &copy->start_folder,  &copy->start_file,
                            &copy->checksums};
    for (size_t i = 0; i < SD_COUNT(texts); i++)
        *texts[i] = sd_arena_string(arena, *texts[i]);
    copy->options = keep_words(copy->options, arena);
    copy->bugs = keep_words(copy->bugs, arena);
    return copy;
}
