/* models/devices/models.c: the table of devices. */
#include "models/devices/model.h"

#include <assert.h>
#include <string.h>
#include <xxhash.h>

/* One line a device. The first is the default. */
#define EACH_MODEL(DO)                                                                             \
    DO(sd_x86)                                                                                     \
    DO(sd_eadr)                                                                                    \
    DO(sd_block)                                                                                   \
    DO(sd_flash)                                                                                   \
    DO(sd_nor)                                                                                     \
    DO(sd_nor_ecc)                                                                                 \
    DO(sd_nand)

#define DECLARE(model) extern const struct sd_model model;
#define LIST(model) &(model),

enum {
    MODEL_LIMIT = 32
};

EACH_MODEL(DECLARE)
static const struct sd_model *models[MODEL_LIMIT + 1] = {EACH_MODEL(LIST)};

const char *const sd_tear_names[SD_TEAR_COUNT] = {[SD_TEAR_DEFAULT] = "default",
                                                  [SD_TEAR_WORD] = "word",
                                                  [SD_TEAR_BYTE] = "byte",
                                                  [SD_TEAR_BIT] = "bit"};

static size_t count_models(void)
{
    size_t count = 0;
    while (count < MODEL_LIMIT && models[count])
        count++;
    return count;
}

static bool is_complete(const struct sd_model *model)
{
    const struct sd_terms *terms = model->terms;
    return model->name && model->description && model->force && model->state_assumptions &&
           (model->is_mapped || model->shape) && (model->cures.fence || model->cures.why_none) &&
           terms && terms->events && terms->store && terms->flush && terms->flushes &&
           terms->fence && terms->place;
}

enum sd_status sd_model_find(const char *name, const struct sd_model **model, struct sd_error *err)
{
    const char *names[MODEL_LIMIT];
    size_t count = count_models();
    size_t index = 0;
    for (size_t i = 0; i < count; i++)
        names[i] = models[i]->name;
    if (name)
        SD_TRY(sd_match_word(name, "model", names, count, &index, err));
    *model = models[index];
    assert(is_complete(*model));
    return SD_OK;
}

const struct sd_model *const *sd_models(void)
{
    return models;
}

void sd_model_register(const struct sd_model *model)
{
    size_t count = count_models();
    assert(is_complete(model));
    for (size_t i = 0; i < count; i++) {
        if (models[i] == model)
            return;
        assert(strcmp(models[i]->name, model->name) != 0);
    }
    assert(count < MODEL_LIMIT);
    models[count] = model;
}

enum sd_status sd_model_tune(struct sd_model *model, struct sd_tuning tuning, struct sd_error *err)
{
    const struct sd_tunable *takes = &model->takes;
    if (tuning.tear == SD_TEAR_DEFAULT)
        tuning.tear = SD_MAX(takes->default_tear, SD_TEAR_WORD);
    if (tuning.tear > SD_MAX(takes->finest_tear, SD_TEAR_WORD))
        return sd_fail(err, SD_EINPUT, "--tear %s does not apply to the model %s%s%s",
                       sd_tear_names[tuning.tear], model->name,
                       takes->tears_by ? ", which tears by " : "",
                       takes->tears_by ? takes->tears_by : "");
    if (tuning.flytrap && !takes->flytrap)
        return sd_fail(err, SD_EINPUT, "--strategy flytrap does not apply to the model %s",
                       model->name);
    if (tuning.split_cas16 && !takes->split_cas16)
        return sd_fail(err, SD_EINPUT, "--no-atomic-cas16 does not apply to the model %s",
                       model->name);
    model->tuning = tuning;
    if (model->tune)
        model->tune(model);
    return SD_OK;
}

const struct sd_event_kind *sd_event_named(const struct sd_terms *terms, const char *name)
{
    const struct sd_event_kind *const *kind = terms->events;
    while (*kind && strcmp((*kind)->name, name) != 0)
        kind++;
    return *kind;
}

const struct sd_event_kind *sd_event_in_role(const struct sd_terms *terms, enum sd_event_role role)
{
    const struct sd_event_kind *const *kind = terms->events;
    while (*kind && (*kind)->role != role)
        kind++;
    return *kind;
}

uint64_t sd_event_kind_hash(const struct sd_event_kind *kind)
{
    return XXH3_64bits(kind->name, strlen(kind->name));
}

void sd_ignore_request(const struct sd_request *request)
{
    (void)request;
}
