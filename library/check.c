/* library/check.c: libsundew, the front end for test programs. */
#pragma GCC visibility push(default)
#include <sundew/check.h>
#pragma GCC visibility pop

#include "explore/run/check.h"
#include "library/apart.h"
#include "oracle/verdict.h"
#include "subjects/simulator/plan.h"
#include "subjects/subjects.h"
#include "traces/folder.h"
#include "traces/json.h"
#include "traces/terminal.h"

#include <string.h>

struct unit_check {
    struct sd_arena arena;
    struct sd_settings settings;
    struct sd_target target;
    struct sd_plan_request request;
    struct sd_plan plan;
    struct sd_report report;
    struct sd_folder folder;
};

static void add_words(struct sd_words *words, const char *const *list)
{
    for (; list && *list; list++)
        SD_PUSH(*words, *list);
}

static enum sd_status run(struct unit_check *check, struct sd_error *err)
{
    if (!check->settings.target)
        return sd_fail(err, SD_EINPUT, "no file was named");
    if (check->settings.crashes > SD_CRASH_LIMIT)
        return sd_fail(err, SD_EINPUT, "crashes is at most %d", SD_CRASH_LIMIT);
    if (check->request.seq > SD_SEQ_LIMIT)
        return sd_fail(err, SD_EINPUT, "seq is at most %d", SD_SEQ_LIMIT);
    if (!strchr(check->settings.target, '/'))
        check->settings.target = sd_arena_format(&check->arena, "./%s", check->settings.target);
    /* A unit has no use for a contract, so a port does not need the default one looked up. */
    check->settings.contract.name = "none";
    SD_TRY(sd_target_open(&check->target, &check->settings, NULL, "", err));
    if (!check->target.port.unit && !check->target.port.kv)
        return sd_fail(err, SD_EINPUT,
                       "%s is a file system; name one of its units, or run `sundew check`",
                       check->settings.target);
    SD_TRY(sd_simulator_plan(&check->target, &check->request, &check->plan, &check->arena, err));
    SD_TRY(sd_plan_finish(&check->plan, err));
    if (check->folder.path)
        SD_TRY(sd_folder_prepare(&check->folder, "run", err));
    SD_TRY(sd_check_run(sd_simulator_bind(&check->target, &check->plan, &check->arena),
                        &(struct sd_check){.jobs = 1}, &check->arena, &check->report, err));
    return check->folder.path ? sd_folder_add_report(&check->folder, &check->report, err) : SD_OK;
}

struct request {
    const char *file;
    const char *unit;
    const struct sundew_settings *settings;
};

static struct sundew_result check_unit(const void *context)
{
    const struct request *request = context;
    static const enum sundew_verdict verdicts[SD_VERDICT_COUNT] = {
        SUNDEW_CLEAN, SUNDEW_BOUNDED, SUNDEW_VIOLATED, SUNDEW_INCOMPLETE};
    struct sundew_settings given = {0};
    if (request->settings)
        given = *request->settings;
    struct unit_check check = {
        .settings = {.target = request->file,
                     .symbol = request->unit,
                     .model = given.model,
                     .budget = given.budget ? given.budget : SD_DEFAULT_BUDGET,
                     .crashes = SD_MAX(given.crashes, 1),
                     .preemptions = SD_DEFAULT_PREEMPTIONS,
                     .tear = given.tear_words ? SD_TEAR_WORD : SD_TEAR_DEFAULT},
        .request.seq = given.seq,
        .folder = {.path = given.out, .arena = &check.arena}};
    if (given.tear_bytes)
        check.settings.tear = SD_TEAR_BYTE;
    add_words(&check.settings.options, given.options);
    add_words(&check.settings.bugs, given.bugs);
    struct sundew_result result = {.verdict = SUNDEW_BAD_INPUT};
    struct sd_error err;
    struct sd_text text = {0};
    struct sd_text json = {0};
    if (run(&check, &err) == SD_OK) {
        result.verdict = verdicts[sd_decide(&check.report).verdict];
        result.findings = check.report.findings.count;
        sd_report_text(&text, &check.report, false);
        sd_json_finish(sd_report_json(&check.report, NULL), &json);
    } else {
        sd_text_add(&text, "error: %s\n", sd_printable(&check.arena, err.message));
    }
    result.text = text.items;
    result.json = json.items;
    sd_folder_close(&check.folder);
    free(check.settings.options.items);
    free(check.settings.bugs.items);
    sd_report_free(&check.report);
    sd_plan_free(&check.plan);
    sd_target_close(&check.target);
    sd_arena_free(&check.arena);
    return result;
}

struct sundew_result sundew_check_unit(const char *file, const char *unit,
                                       const struct sundew_settings *settings)
{
    return sd_check_apart(check_unit,
                          &(struct request){.file = file, .unit = unit, .settings = settings});
}

void sundew_result_free(struct sundew_result *result)
{
    free(result->text);
    free(result->json);
    result->text = result->json = NULL;
}
