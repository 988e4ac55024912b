#include "oracle/fsck.h"

#include "base/file.h"

#include <ctype.h>
#include <string.h>

enum {
    COMPLAINT_LIMIT = 160
};

/* The letters of its words that have no digit, since numbers change from image to image, and may
 * be hexadecimal. */
static const char *wording_of(const char *line, struct sd_arena *arena)
{
    struct sd_text text = {0};
    sd_text_add(&text, "\n");
    while (*line) {
        size_t length = 0;
        while (isalnum((unsigned char)line[length]))
            length++;
        if (strcspn(line, "0123456789") >= length)
            sd_text_bytes(&text, line, length);
        line += SD_MAX(length, 1U);
    }
    sd_text_add(&text, "\n");
    return sd_text_finish(&text, arena);
}

/* The first line that it does not also print about a sound file system, or NULL. */
static const char *find_complaint(const char *output, const char *usual, struct sd_arena *arena)
{
    struct sd_text known = {0};
    sd_text_add(&known, "\n\n");
    char *rest = sd_arena_string(arena, usual ? usual : "");
    for (const char *line; (line = sd_next_line(&rest));)
        sd_text_add(&known, "%s", wording_of(line, arena));
    rest = sd_arena_string(arena, output);
    const char *line;
    while ((line = sd_next_line(&rest)) && strstr(known.items, wording_of(line, arena)))
        continue;
    free(known.items);
    return line ? line + strspn(line, " \t") : NULL;
}

static struct sd_problem object(const struct sd_fsck *fsck, const struct sd_fsck_result *result,
                                struct sd_log *log, struct sd_arena *arena)
{
    const struct sd_port_command *command = fsck->command;
    if (log && log->annotated)
        SD_PUSH(log->output,
                (struct sd_output){.event = log->events.count,
                                   .text = sd_arena_format(log->arena, "$ %s\n%s\n", command->text,
                                                           result->run.output)});
    const char *complaint = find_complaint(result->run.output, command->usual_output, arena);
    return sd_problem(arena, fsck->writes ? SD_UNMOUNTABLE : SD_INVARIANT,
                      fsck->writes ? "repair-fails" : "fsck-objects", "%s %s%s%.*s", command->name,
                      sd_command_ending(&result->run, arena), complaint ? ": " : "",
                      COMPLAINT_LIMIT, complaint ? complaint : "");
}

/* Sets *objection to the result unless it has an accepted status. */
static struct sd_problem ask(struct sd_fsck *fsck, enum sd_completion completion, int accepted,
                             const struct sd_fsck_result **objection, struct sd_arena *arena)
{
    const struct sd_fsck_result *result;
    struct sd_error err;
    *objection = NULL;
    if (sd_fsck_run(fsck, completion, &result, &err) != SD_OK)
        return sd_problem(arena, SD_BEYOND_LIMIT, "fsck-cannot-run", "%s", err.message);
    if (result->run.status < 0 || result->run.status > accepted)
        *objection = result;
    return (struct sd_problem){0};
}

struct sd_problem sd_oracle_repair(const struct sd_oracle *oracle, struct sd_fsck *repair,
                                   struct sd_log *log, struct sd_arena *arena)
{
    const struct sd_fsck_result *objection;
    sd_run.fault.kind = SD_NO_FAULT;
    struct sd_problem problem =
        ask(repair, SD_DECIDED, oracle->port->commands.repaired_status, &objection, arena);
    return objection ? object(repair, objection, log, arena) : problem;
}

struct sd_problem sd_oracle_fsck(const struct sd_oracle *oracle, struct sd_fsck *fsck,
                                 struct sd_log *log, struct sd_arena *arena)
{
    sd_run.stamp = SD_RECOVERY_STAMP;
    int64_t result = sd_drive_mount(oracle->port);
    if (result != 0)
        return sd_problem(arena, SD_UNMOUNTABLE, "mount-fails", "mount fails with %s",
                          sd_result_text(arena, result));
    struct sd_problem problem = sd_oracle_unmount(oracle, &(struct sd_tree){0}, arena);
    const struct sd_fsck_result *objection = NULL;
    if (!problem.kind)
        problem = ask(fsck, SD_NEWEST, 0, &objection, arena);
    if (!problem.kind && !objection)
        problem = ask(fsck, SD_OLDEST, 0, &objection, arena);
    /* A finding must hold for every state of its class. */
    if (objection)
        problem = ask(fsck, SD_DECIDED, 0, &objection, arena);
    return objection ? object(fsck, objection, log, arena) : problem;
}
