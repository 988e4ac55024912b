#include "sim/machine/contexts.h"

#include "base/assert.h"
#include "sim/machine/event_log.h"
#include "sim/machine/imports.h"
#include "sim/machine/watch.h"

#include <sundew/contexts.h>

#include <string.h>

/* None of this rolls back. */
static struct {
    struct {
        uint64_t deepest; /* The most bytes that were in use while it was suspended. */
        uint64_t epoch;   /* In which those were last saved. */
    } stacks[SD_CONTEXT_LIMIT];
    void *main_stack_pointer;
    sundew_context previous;
} contexts;

void sd_contexts_reset(void)
{
    memset(&contexts, 0, sizeof contexts);
}

static uint64_t top_of(sundew_context context)
{
    return context ? SD_CONTEXT_STACKS_START + (uint64_t)context * SD_THREAD_STACK : SD_STACK_END;
}

static sundew_context self(void)
{
    if (!sd_is_in_context(sd_memory.stack_top - 1))
        return SUNDEW_MAIN_CONTEXT;
    return (sundew_context)((sd_memory.stack_top - SD_CONTEXT_STACKS_START) / SD_THREAD_STACK);
}

static struct sd_context *to_change(sundew_context context)
{
    struct sd_context *entry = &SD_LIBRARY->contexts[context];
    sd_memory_save(sd_offset(entry), sizeof *entry);
    return entry;
}

static void require(sundew_context context, const char *action)
{
    if (context >= SD_CONTEXT_LIMIT || (context && !SD_LIBRARY->contexts[context].run))
        sd_run_fault(SD_FAULT_CRASH, "%s a context that does not exist", action);
}

static sundew_context make(void (*run)(void *), void *argument)
{
    sundew_context context = 1;
    while (context < SD_CONTEXT_LIMIT && SD_LIBRARY->contexts[context].run)
        context++;
    if (context == SD_CONTEXT_LIMIT)
        sd_run_fault(SD_FAULT_LIMIT, "Sundew keeps at most %d contexts at a time",
                     SD_CONTEXT_LIMIT);
    if (!run)
        sd_run_fault(SD_FAULT_CRASH, "a context is given no function");
    *to_change(context) = (struct sd_context){.run = run, .argument = argument};
    return context;
}

static void release(sundew_context context)
{
    require(context, "it frees");
    if (context == self() || context == SUNDEW_MAIN_CONTEXT)
        sd_run_fault(SD_FAULT_CRASH, "it frees the running context, or the main one");
    *to_change(context) = (struct sd_context){0};
}

/* CTX1 */
static void save_stack(sundew_context context)
{
    uint64_t size = contexts.stacks[context].deepest;
    if (contexts.stacks[context].epoch != sd_memory.epoch)
        sd_memory_save(top_of(context) - size, size);
    contexts.stacks[context].epoch = sd_memory.epoch;
}

/* Only now is it known where the context before has stopped. */
static void arrive(void)
{
    sundew_context previous = contexts.previous;
    if (previous == SUNDEW_MAIN_CONTEXT)
        return;
    uint64_t offset = sd_offset(SD_LIBRARY->contexts[previous].stack_pointer);
    uint64_t size = top_of(previous) - offset;
    sd_run_forget_frames(offset, size);
    if (size > contexts.stacks[previous].deepest) {
        sd_memory_populate(offset, size);
        contexts.stacks[previous].deepest = size;
    }
}

static void start(void)
{
    arrive();
    const struct sd_context *entry = &SD_LIBRARY->contexts[self()];
    entry->run(entry->argument);
    sd_run_fault(SD_FAULT_CRASH, "the function of a context returns");
}

static void switch_to(sundew_context next)
{
    sundew_context current = self();
    require(next, "it switches to");
    if (sd_watch.is_concurrent || sd_memory.stack_top != top_of(current))
        sd_run_fault(SD_FAULT_LIMIT, "%s", SD_CONTEXTS_WITH_THREADS);
    if (next == current)
        return;
    sd_run_need_stack();
    sd_memory_settle_stack();
    void **saved = current ? &to_change(current)->stack_pointer : &contexts.main_stack_pointer;
    void *resumed = next ? SD_LIBRARY->contexts[next].stack_pointer : contexts.main_stack_pointer;
    if (next)
        save_stack(next);
    assert(!next || !resumed ||
           top_of(next) - sd_offset(resumed) <= contexts.stacks[next].deepest); /* CTX1 */
    contexts.previous = current;
    sd_run_switch(saved, resumed, top_of(next), start);
    arrive();
}

const struct sd_import sd_context_imports[] = {
    SD_IMPORT("sundew_context_new", make),
    SD_IMPORT("sundew_context_switch", switch_to),
    SD_IMPORT("sundew_context_free", release),
    SD_IMPORT("sundew_context_self", self),
    {0},
};
