#include "subjects/app/replays.h"

#include "subjects/app/amplify.h"
#include "subjects/app/profile.h"
#include "subjects/app/windows/runner.h"

static bool passes(struct sd_session *session, const struct sd_plan *plan)
{
    bool is_passing = true;
    for (size_t i = 0; i < plan->files.count && is_passing; i++) {
        sd_session_check(session, &plan->files.items[i]);
        is_passing = session->result.failures.count == 0 && !session->control.stopped &&
                     !sd_has_reproduced(&session->control) && !sd_session_trouble(session);
    }
    sd_session_clear(session);
    return is_passing;
}

bool sd_pass_all_replays(struct sd_session *session)
{
    const struct sd_program *program = sd_program_of(&session->target->settings);
    struct sd_windowing *windowing = program->windowing;
    bool is_passing = true;
    if (!windowing) {
        struct sd_plan plan = {0};
        sd_plan_program(&plan, program, &session->target->port);
        is_passing = passes(session, &plan);
        sd_plan_free(&plan);
    }
    for (size_t i = 0; windowing && i < windowing->windows.count && is_passing; i++) {
        sd_windowing_enter(windowing, windowing->windows.items[i], &session->target->port);
        is_passing = passes(session, &windowing->replays);
    }
    return is_passing;
}
