/* tests/support/engine.h: drives the engine within the test's own process. */
#ifndef SD_TESTS_ENGINE_H
#define SD_TESTS_ENGINE_H

#include "explore/run/check.h"
#include "explore/session/session.h"
#include "subjects/subjects.h"
#include "tests/support/test.h"

#define HOME BUILD_ROOT "/lib/sundew"
#define TEST_PORT(name) BUILD_ROOT "/tests/" name ".so"

/* Fields left zero take the command line's defaults. `option` and `bug` may be NULL. */
void open_target(struct sd_target *target, struct sd_settings settings, const char *option,
                 const char *bug);

void load_plan(struct sd_plan *plan, const char *bounds, unsigned seq);

/* Runs a unit whose recovery ends by reporting what it saw through sundew_error, or with a
 * call that the device refuses. Returns the
 * distinct reports, sorted, one a line. With `by_point`, each starts with its crash point. */
const char *unit_outcomes(struct sd_target *target, struct sd_crash_tuning tuning, bool by_point,
                          struct sd_counts *counts);

#endif
