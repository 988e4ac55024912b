#include "subjects/app/replays.h"

#include "subjects/app/dirt.h"

enum {
    WINDOW = 16,      /* R3 commits once this many pages wait in the disk's cache. */
    FILE_GROUPS = 6,  /* R4 tries so many files alone, and holds each of them back alone. */
    PAGE_GROUPS = 64, /* R5 tells apart so many runs of a file's new pages. */
    LONGEST_LAG = 4,  /* Of R6. */
    FEW_WRITES = 5,   /* R7 takes up to so many, of a program that writes up to FEW_PAGES. */
    FEW_PAGES = 32,
    COMMITS_IN_RUN = 32 /* The most that R4 and R5 spend in all between writes that follow on. */
};

/* The background actions that commit the journal without writing data, and the reverse. */
static const struct sd_call commit = {.op = SD_BACKGROUND, .target = "commit"};
static const struct sd_call write_all = {.op = SD_BACKGROUND, .target = "writeback"};
static const struct sd_call sync_all = {.op = SD_SYNC};

enum manner {
    AS_RECORDED,
    COMMITTING,
    SYNCING,
    WRITING_BACK,
    CHOOSING_FILES,
    CHOOSING_PAGES,
    LAGGING,
    CHOOSING_WRITES
};

/* The numbers n for which n / divisor % modulus is the remainder, or all the others. */
struct choice {
    uint64_t divisor;
    uint64_t modulus;
    uint64_t remainder;
    bool is_inverted;
};

struct replay {
    const struct sd_program *program;
    const struct sd_port *port;
    const struct sd_dirt *dirt;
    enum manner manner;
    struct choice choice;
    uint32_t chosen_writes; /* A bit for each. */
    struct sd_workload workload;
    uint64_t pages; /* Written since the last commit that was added. */
    uint64_t metadata_changes;
};

static bool changes_something(enum sd_op op)
{
    return op != SD_FSYNC && op != SD_FDATASYNC && op != SD_SYNC;
}

static bool changes_metadata(const struct sd_call *call)
{
    if (call->op == SD_OPEN)
        return call->flags & (SUNDEW_O_CREAT | SUNDEW_O_TRUNC);
    return changes_something(call->op) && call->op != SD_CLOSE && call->op != SD_WRITE &&
           call->op != SD_WRITEBACK;
}

static bool is_supported(const struct sd_port *port, struct sd_call call)
{
    return sd_port_supports(port, call.op) &&
           (call.op != SD_BACKGROUND || sd_port_action(port, call.target) < port->actions.count);
}

/* Attributes and syncs are left out where the port has none; its calls are then durable at once. */
static void add(struct replay *replay, struct sd_call call)
{
    bool optional = call.op == SD_CHMOD || call.op == SD_BACKGROUND || !changes_something(call.op);
    if (is_supported(replay->port, call) || !optional)
        sd_workload_add(&replay->workload, call);
}

static void add_commit(struct replay *replay)
{
    add(replay, commit);
    replay->pages = 0;
}

static void add_writeback(struct replay *replay, const struct sd_call *write, uint64_t first,
                          uint64_t end, unsigned stages)
{
    add(replay, (struct sd_call){.op = SD_WRITEBACK,
                                 .flags = stages,
                                 .descriptor = write->descriptor,
                                 .offset = first * SD_PAGE,
                                 .length = (end - first) * SD_PAGE});
}

static bool is_chosen(struct choice choice, uint64_t number)
{
    return (number / choice.divisor % choice.modulus == choice.remainder) != choice.is_inverted;
}

static void add_chosen_pages(struct replay *replay, const struct sd_call *write, uint64_t first_new)
{
    uint64_t divisor = replay->choice.divisor;
    uint64_t end = sd_page_count(write->offset + write->length);
    for (uint64_t page = SD_MAX(write->offset / SD_PAGE, first_new), next; page < end;
         page = next) {
        next = SD_MIN(page + divisor - page % divisor, end);
        if (is_chosen(replay->choice, page))
            add_writeback(replay, write, page, next, SD_STARTS | SD_WAITS);
    }
}

static void follow_write(struct replay *replay, const struct sd_call *write,
                         struct sd_dirtied dirtied)
{
    uint64_t first = write->offset / SD_PAGE;
    uint64_t end = sd_page_count(write->offset + write->length);
    replay->pages += end - first;
    if (!replay->port->calls.write_back || !write->descriptor)
        return;
    if (replay->manner == SYNCING)
        add_writeback(replay, write, first, end, SD_STARTS);
    if (replay->manner == CHOOSING_PAGES)
        add_chosen_pages(replay, write, dirtied.first_new);
    if (replay->manner == LAGGING ||
        (replay->manner == CHOOSING_FILES && is_chosen(replay->choice, dirtied.file)) ||
        (replay->manner == CHOOSING_WRITES && replay->chosen_writes >> dirtied.write & 1) ||
        (replay->manner == WRITING_BACK && !is_supported(replay->port, write_all)))
        add_writeback(replay, write, first, end, SD_STARTS | SD_WAITS);
}

static bool follows_on(const struct sd_recorded *recorded)
{
    const struct sd_call *next = &recorded[1].call;
    return recorded->call.op == SD_WRITE && next->op == SD_WRITE &&
           next->offset == recorded->call.offset + recorded->call.length;
}

/* The system call is not the program's last. */
static void follow_system_call(struct replay *replay, const struct sd_recorded *last)
{
    switch (replay->manner) {
    case AS_RECORDED:
        break;
    case COMMITTING:
    case CHOOSING_WRITES:
        add_commit(replay);
        break;
    case SYNCING:
        if (replay->pages > 0 && replay->port->calls.write_back)
            add_commit(replay);
        add(replay, sync_all);
        break;
    case WRITING_BACK:
        if (last->call.op == SD_WRITE || last->call.op == SD_TRUNCATE)
            add(replay, write_all);
        if (replay->pages >= WINDOW)
            add_commit(replay);
        break;
    case CHOOSING_FILES:
    case CHOOSING_PAGES:
        if (!follows_on(last) || replay->pages >= replay->dirt->written_pages / COMMITS_IN_RUN)
            add_commit(replay);
        break;
    case LAGGING:
        if ((changes_metadata(&last[1].call) &&
             is_chosen(replay->choice, replay->metadata_changes++)) ||
            replay->pages >= SD_MAX((uint64_t)WINDOW, replay->dirt->written_pages / COMMITS_IN_RUN))
            add_commit(replay);
        break;
    }
}

static void add_replay(struct sd_plan *plan, struct replay replay, enum manner manner)
{
    const struct sd_program *program = replay.program;
    bool has_changed = false;
    replay.manner = manner;
    for (size_t i = 0; i < program->calls.count; i++) {
        const struct sd_recorded *recorded = &program->calls.items[i];
        add(&replay, recorded->call);
        if (i < program->setup_count) {
            replay.workload.setup_count = replay.workload.calls.count;
            continue;
        }
        if (recorded->call.op == SD_WRITE && manner != AS_RECORDED)
            follow_write(&replay, &recorded->call, replay.dirt->by_call[i]);
        has_changed = has_changed || changes_something(recorded->call.op);
        if (has_changed && !recorded->continues && i + 1 < program->calls.count) {
            follow_system_call(&replay, recorded);
            has_changed = false;
        }
    }
    add(&replay, commit);
    add(&replay, sync_all);
    SD_PUSH(plan->files, replay.workload);
}

static void add_both_ways(struct sd_plan *plan, struct replay replay, enum manner manner,
                          struct choice choice)
{
    replay.choice = choice;
    add_replay(plan, replay, manner);
    replay.choice.is_inverted = true;
    add_replay(plan, replay, manner);
}

/* Two numbers below `count` that differ after division by `divisor` differ in one of these bits. */
static void add_each_bit(struct sd_plan *plan, struct replay replay, enum manner manner,
                         uint64_t divisor, uint64_t count)
{
    for (; divisor < count; divisor *= 2)
        add_both_ways(plan, replay, manner, (struct choice){divisor, 2, 0, false});
}

static void add_choices(struct sd_plan *plan, struct replay replay)
{
    uint64_t files = replay.dirt->file_count;
    /* Of two files, holding one back is writing the other alone. */
    uint64_t groups = files > 2 ? SD_MIN(files, (uint64_t)FILE_GROUPS) : files / 2;
    for (uint64_t group = 0; group < groups; group++)
        add_both_ways(plan, replay, CHOOSING_FILES, (struct choice){1, FILE_GROUPS, group, false});
    add_each_bit(plan, replay, CHOOSING_FILES, FILE_GROUPS, files);

    uint64_t pages = replay.dirt->new_page_count;
    uint64_t run = 1;
    while (run * PAGE_GROUPS < pages)
        run *= 2;
    add_each_bit(plan, replay, CHOOSING_PAGES, run, pages + run - 1); /* Runs are aligned. */
}

/* Two writes to two files have parted ways in R4 already. */
static void add_subsets(struct sd_plan *plan, struct replay replay)
{
    const struct sd_dirt *dirt = replay.dirt;
    if (dirt->file_count < 2 || dirt->write_count <= 2 || dirt->write_count > FEW_WRITES ||
        dirt->written_pages > FEW_PAGES)
        return;
    uint32_t all = (1U << dirt->write_count) - 1;
    for (replay.chosen_writes = 1; replay.chosen_writes < all; replay.chosen_writes++)
        add_replay(plan, replay, CHOOSING_WRITES);
}

/* Only an overwrite can show without a commit. */
static void add_lags(struct sd_plan *plan, struct replay replay)
{
    const struct sd_program *program = replay.program;
    uint64_t changes = 0;
    for (size_t i = program->setup_count + 1; i < program->calls.count; i++)
        changes += changes_metadata(&program->calls.items[i].call);
    for (uint64_t lag = 0;
         replay.dirt->has_overwrite && lag < SD_MIN(changes, (uint64_t)LONGEST_LAG); lag++) {
        replay.choice = (struct choice){1, LONGEST_LAG, lag, false};
        add_replay(plan, replay, LAGGING);
    }
}

void sd_plan_program(struct sd_plan *plan, const struct sd_program *program,
                     const struct sd_port *port)
{
    struct replay replay = {.program = program, .port = port};
    plan->is_program = true;
    add_replay(plan, replay, AS_RECORDED);
    if (!program->amplifies)
        return;
    struct sd_arena arena = {0};
    struct sd_dirt dirt = sd_dirt_of(program, &arena);
    replay.dirt = &dirt;
    if (is_supported(port, commit))
        add_replay(plan, replay, COMMITTING);
    if (is_supported(port, sync_all))
        add_replay(plan, replay, SYNCING);
    if (dirt.written_pages > 0 && (port->calls.write_back || is_supported(port, write_all)))
        add_replay(plan, replay, WRITING_BACK);
    if (port->calls.write_back)
        add_choices(plan, replay);
    if (port->calls.write_back && is_supported(port, commit)) {
        add_lags(plan, replay);
        add_subsets(plan, replay);
    }
    sd_arena_free(&arena);
}
