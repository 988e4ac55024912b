/* models/reference/calls/structure.c: the lines that give a workload its shape. The search carries
 * them out itself. */
#include "models/devices/losses.h"
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

#include <inttypes.h>

enum {
    CPU_LIMIT = 1024
};

static int64_t apply_remount(const struct sd_edit *edit)
{
    edit->tree->descriptor_count = 0;
    return 0;
}

/* clang-format off */
static const char restart[] =
    "/* Lets go of the folder while the command, or else the user, mounts it anew. */\n"
    "static int restart(const char *how)\n"
    "{\n"
    "    for (size_t i = 0; i < sizeof file / sizeof *file; i++)\n"
    "        file[i] = -1;\n"
    "    if (close_range(3, ~0U, 0) != 0 || chdir(\"/\") != 0)\n"
    "        err(2, \"cannot leave the folder\");\n"
    "    if (command) {\n"
    "        run_command(how, NULL);\n"
    "    } else {\n"
    "        warnx(\"now %s %s, and press Enter once it is mounted again\", how, folder);\n"
    "        if (getchar() == EOF)\n"
    "            errx(2, \"there is no input\");\n"
    "    }\n"
    "    enter_folder();\n"
    "    return 0;\n"
    "}\n";
/* clang-format on */

const struct sd_op_row sd_remount_row = {
    .name = "remount",
    .traits = SD_SYNCS_ALL | SD_CANNOT_FAIL | SD_RUNS_ALONE,
    .apply = apply_remount,
    .in_c = "restart(\"remount\")",
    .c_helper = restart,
    .weight = 3,
};

static enum sd_status parse_crash(const struct sd_words *words, struct sd_call *call,
                                  struct sd_error *err)
{
    call->flags = SD_PINNED;
    call->target = words->count > 2 ? words->items[2] : NULL;
    if (words->count > 3 || !sd_parse_number(words->items[1], &call->offset) ||
        call->offset > SD_FILE_SIZE_LIMIT || !sd_losses_read(call->target, NULL, 0))
        return sd_fail(
            err, SD_EINPUT,
            "crash takes nothing, or a number of events and the lost pieces, as in `crash 12 0-3,7`");
    return SD_OK;
}

static void format_crash(struct sd_text *text, const struct sd_call *call)
{
    if (call->flags & SD_PINNED)
        sd_text_add(text, " %" PRIu64, call->offset);
    if (call->target)
        sd_text_add(text, " %s", call->target);
}

static void choose_state(struct sd_choices *choices, struct sd_call *call)
{
    uint64_t first = sd_random_scale(choices->random, 5) - 1;
    uint64_t last = first + sd_random_scale(choices->random, 7) - 1;
    call->flags = SD_PINNED;
    if (sd_chooses_anew(choices))
        call->offset = 1 + sd_choose_below(choices, 16 << sd_choose_below(choices, 4));
    call->target = NULL;
    if (sd_choose_below(choices, 4))
        call->target = sd_arena_format(choices->arena, "%" PRIu64 "-%" PRIu64, first, last);
}

/* What a crash undoes is not known in advance. */
static void approximate_crash(struct sd_call *call)
{
    call->op = SD_REMOUNT;
}

const struct sd_op_row sd_crash_row = {
    .name = "crash",
    .traits = SD_CANNOT_FAIL | SD_RUNS_ALONE,
    .usage = "[EVENTS [LOST]]",
    .parse = parse_crash,
    .format = format_crash,
    .in_c = "restart(\"crash\")",
    .c_helper = restart,
    .weight = 2,
    .choose_numbers = choose_state,
    .approximate = approximate_crash,
};

static void choose_room(struct sd_choices *choices, struct sd_call *call)
{
    *call = (struct sd_call){
        .op = SD_FILL, .path = SD_FILLER_PATH, .length = SD_PAGE * sd_choose_below(choices, 12)};
}

static void approximate_fill(struct sd_call *call)
{
    call->op = SD_CREAT;
}

/* clang-format off */
static const char fill[] =
    "/* Writes to the file until at most `left` bytes are free. */\n"
    "static int fill(const char *path, unsigned long left, unsigned stamp)\n"
    "{\n"
    "    struct statvfs space;\n"
    "    int filler = open(path, O_RDWR | O_CREAT | O_TRUNC, 0644);\n"
    "    if (filler < 0)\n"
    "        return -1;\n"
    "    for (off_t end = 0; end < 64 << 20; end += 4096) {\n"
    "        if (fstatvfs(filler, &space) != 0 || space.f_bavail * space.f_frsize <= left ||\n"
    "            pwrite(filler, data(stamp, end, 4096), 4096, end) != 4096)\n"
    "            break;\n"
    "    }\n"
    "    return close(filler) == 0 ? syncfs(root) : -1;\n"
    "}\n";
/* clang-format on */

const struct sd_op_row sd_fill_row = {
    .name = "fill",
    .traits = SD_RUNS_ALONE,
    .usage = "PATH FREE",
    .arguments = {SD_ARG_PATH, SD_ARG_LENGTH},
    .needs = {SD_ENTRY(write), SD_ENTRY(space), SD_ENTRY(unlink)},
    .in_c = "fill($path, $length, $stamp)",
    .c_helper = fill,
    .weight = 1,
    .choose_numbers = choose_room,
    .approximate = approximate_fill,
};

static enum sd_status parse_run(const struct sd_words *words, struct sd_call *call,
                                struct sd_error *err)
{
    if (words->count > 3)
        return sd_fail(err, SD_EINPUT,
                       "'%.80s' is one argument too many: run OPERATION [ARGUMENT,ARGUMENT...]",
                       words->items[3]);
    call->target = words->items[1];
    call->arguments = words->count > 2 ? words->items[2] : NULL;
    return sd_call_check(call, err);
}

/* Each operation is as likely as the next, however many arguments it has. */
static bool choose_run(struct sd_choices *choices, struct sd_call *call)
{
    const struct sd_calls *runs = &choices->domain->runs;
    const struct sd_call *first = runs->items;
    uint64_t operations = 0;
    SD_EACH(run, *runs) {
        bool is_first = run == runs->items || run[-1].target != run->target;
        if (is_first && sd_choose_below(choices, ++operations) == 0)
            first = run;
    }
    size_t count = 1;
    while (first + count < runs->items + runs->count && first[count].target == first->target)
        count++;
    *call = first[sd_choose_below(choices, count)];
    return true;
}

/* An operation that the subject defines, named by `target`. */
const struct sd_op_row sd_run_row = {
    .name = "run",
    .usage = "OPERATION [ARGUMENT,ARGUMENT...]",
    .arguments = {SD_ARG_WORD},
    .parse = parse_run,
    .weight = SD_WEIGHT_LIMIT,
    .choose_names = choose_run,
};

static enum sd_status parse_thread(const struct sd_words *words, struct sd_call *call,
                                   struct sd_error *err)
{
    if (words->count > 2)
        return sd_fail(err, SD_EINPUT, "'%.80s' is one argument too many: thread [CPU]",
                       words->items[2]);
    if (!sd_parse_number(words->items[1], &call->offset) || call->offset >= CPU_LIMIT)
        return sd_fail(err, SD_EINPUT, "'%.80s' is not a CPU from 0 to %d: thread [CPU]",
                       words->items[1], CPU_LIMIT - 1);
    call->offset++;
    return SD_OK;
}

static void format_thread(struct sd_text *text, const struct sd_call *call)
{
    if (call->offset)
        sd_text_add(text, " %" PRIu64, call->offset - 1);
}

/* Begins a thread's section. `offset` is 1 + its CPU, or 0. */
const struct sd_op_row sd_thread_row = {
    .name = "thread",
    .usage = "[CPU]",
    .parse = parse_thread,
    .format = format_thread,
};

static enum sd_status check_delays(const struct sd_call *call, struct sd_error *err)
{
    if (call->length == 0)
        return sd_fail(err, SD_EINPUT, "delays needs a count of at least 1");
    return SD_OK;
}

/* Asks for `length` random schedules, from the seed `offset` on. */
const struct sd_op_row sd_delays_row = {
    .name = "delays",
    .usage = "SEED COUNT",
    .arguments = {SD_ARG_OFFSET, SD_ARG_LENGTH},
    .check = check_delays,
};
