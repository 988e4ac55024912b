/* tests/base/mistakes.c: makes Sundew fail an assertion, where $MISTAKE says. The linker routes
 * calls of three functions through here. */
#include "base/assert.h"
#include "sim/machine/memory.h"
#include "sim/machine/run.h"

#include <string.h>
#include <unistd.h>

void __real_sd_memory_rollback(const struct sd_mark *mark);
struct sd_call_site __real_sd_run_site(void);
void __real_sd_run_switch(void **saved, void *resumed, uint64_t top, void (*start)(void));

static pid_t first_process;

__attribute__((constructor)) static void note_first_process(void)
{
    first_process = getpid();
}

static bool is_asked_for(const char *mistake)
{
    const char *asked = getenv("MISTAKE");
    return asked && strcmp(asked, mistake) == 0;
}

/* A worker errs only once, so that its batch would pass if it were tried again. */
static bool errs_here(void)
{
    if (getpid() == first_process)
        return is_asked_for("parent");
    return is_asked_for("worker") && symlink("made", "mistake") == 0;
}

void __wrap_sd_memory_rollback(const struct sd_mark *mark)
{
    struct sd_mark later = sd_memory_mark();
    __real_sd_memory_rollback(mark);
    if (errs_here())
        __real_sd_memory_rollback(&later);
}

/* As if the port had left only a little of its stack. */
__attribute__((noinline, no_sanitize("address"))) static void fail_at_the_end_of_the_stack(void)
{
    uintptr_t guard_end = (uintptr_t)sd_address(SD_MAIN_STACK_START + SD_STACK_GUARD);
    volatile char *taken =
        __builtin_alloca((uintptr_t)__builtin_frame_address(0) - guard_end - 512);
    taken[0] = 0;
    assert(!"there is stack left");
}

struct sd_call_site __wrap_sd_run_site(void)
{
    if (is_asked_for("stack"))
        fail_at_the_end_of_the_stack();
    assert(!is_asked_for("hook"));
    SD_ASSERT_COSTLY(!is_asked_for("costly"));
    return __real_sd_run_site();
}

void __wrap_sd_run_switch(void **saved, void *resumed, uint64_t top, void (*start)(void))
{
    assert(!is_asked_for("scheduler") || sd_memory.stack_top == SD_STACK_END);
    __real_sd_run_switch(saved, resumed, top, start);
}
