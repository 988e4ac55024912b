#include "cli/cli.h"

#include "explore/crashes/litmus.h"
#include "traces/json.h"

static void print_states(struct invocation *run, const struct sd_words *states)
{
    json_t *array = run->arguments.json ? json_array() : NULL;
    SD_EACH(state, *states) {
        if (array)
            json_array_append_new(array, sd_json_text(*state));
        else
            sd_text_add(&run->output, "%s\n", *state);
    }
    if (array)
        sd_json_finish(json_pack("{s:i, s:o}", "version", SD_JSON_VERSION, "states", array),
                       &run->output);
}

enum sd_status command_litmus(struct invocation *run, struct sd_error *err)
{
    const struct sd_settings *settings = &run->arguments.settings;
    const struct sd_model *model;
    SD_TRY(sd_model_find(settings->model, &model, err));
    if (!model->is_mapped)
        return sd_fail(err, SD_EINPUT,
                       "a litmus program is made of x86 instructions, so it cannot run on %s",
                       model->name);
    struct sd_litmus litmus;
    struct sd_words states = {0};
    enum sd_status status =
        sd_litmus_read(run->arguments.operands.items[0], &run->arena, &litmus, err);
    if (status == SD_OK) {
        status = sd_litmus_states(&litmus, model, settings->strategy, &run->arena, &states, err);
        if (status != SD_OK)
            sd_error_locate(err, run->arguments.operands.items[0], 0);
    }
    if (status == SD_OK)
        print_states(run, &states);
    free(states.items);
    sd_litmus_free(&litmus);
    return status;
}
