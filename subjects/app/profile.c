#include "subjects/app/profile.h"

#include "subjects/app/holdings.h"
#include "subjects/app/trace.h"

static struct sd_recording_words describe(const struct sd_settings *settings,
                                          struct sd_arena *arena)
{
    const struct sd_program *program = sd_program_of(settings);
    struct sd_recording_words words = {.line =
                                           sd_arena_format(arena, "program: %s", program->command)};
    if (program->check) {
        const char *pair[] = {"check command", program->check};
        words.commands = (struct sd_words){.items = sd_arena_copy(arena, pair, sizeof pair),
                                           .count = SD_COUNT(pair)};
    }
    return words;
}

static const struct sd_call *find_call(const struct sd_settings *settings, uint64_t origin)
{
    const struct sd_program *program = sd_program_of(settings);
    return origin <= program->calls.count ? &program->calls.items[origin - 1].call : NULL;
}

static const struct sd_recording_format format = {
    .write = sd_program_write,
    .read = sd_program_read,
    .describe = describe,
    .holdings = sd_program_holdings,
    .find_call = find_call,
};

const struct sd_profile sd_app_profile = {
    .element = "program",
    .format = &format,
    .noun = "file system",
    .workload = "replay",
    .fuzzed_workload = "replay",
    .step = "call",
    .trees = "expected",
    .has_port = true,
    .shares_helpers = true,
};
