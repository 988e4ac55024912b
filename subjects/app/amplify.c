#include "subjects/app/amplify.h"

#include "subjects/app/dirty_pages.h"

enum {
    WINDOW = 16,      /* AMP3 commits once this many pages wait in the disk's cache. */
    FILE_GROUPS = 6,  /* AMP4 tries so many files alone, and holds each of them back alone. */
    PAGE_GROUPS = 64, /* AMP5 tells apart so many runs of a file's new pages. */
    LONGEST_LAG = 4,  /* Of AMP6. */
    FEW_WRITES = 5,   /* AMP7 takes up to so many, of a program that writes up to FEW_PAGES. */
    FEW_PAGES = 32,
    COMMITS_IN_RUN =
        32 /* The most that AMP4 and AMP5 spend in all between writes that follow on. */
};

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
    const struct sd_dirty_pages *dirty;
    enum manner manner;
    struct choice choice;
    uint32_t chosen_writes; /* A bit for each. */
    struct sd_workload workload;
    uint64_t pages; /* Written since the last commit that was added. */
    uint64_t metadata_changes;
};

static bool changes_something(enum sd_op op)
{
    return !sd_op_is(op, SD_SYNCS_FILE) && op != SD_SYNC;
}

static bool changes_metadata(const struct sd_call *call)
{
    if (call->op == SD_OPEN)
        return call->flags & (SUNDEW_O_CREAT | SUNDEW_O_TRUNC);
    return changes_something(call->op) && call->op != SD_CLOSE && call->op != SD_WRITE &&
           call->op != SD_WRITEBACK;
}

/* Attributes and syncs are left out where the port has none; its calls are then durable at once. */
static void add(struct replay *replay, struct sd_call call)
{
    bool optional = call.op == SD_CHMOD || !changes_something(call.op);
    if (sd_port_supports(replay->port, call.op) || !optional)
        sd_workload_add(&replay->workload, call);
}

/* `name` is NULL if the port has no such action. */
static void add_action(struct replay *replay, const char *name)
{
    if (name)
        add(replay, (struct sd_call){.op = SD_BACKGROUND, .target = name});
}

static void add_commit(struct replay *replay)
{
    add_action(replay, replay->port->roles[SD_COMMITS_METADATA]);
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
        (replay->manner == WRITING_BACK && !replay->port->roles[SD_WRITES_DATA_BACK]))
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
            add_action(replay, replay->port->roles[SD_WRITES_DATA_BACK]);
        if (replay->pages >= WINDOW)
            add_commit(replay);
        break;
    case CHOOSING_FILES:
    case CHOOSING_PAGES:
        if (!follows_on(last) || replay->pages >= replay->dirty->written_pages / COMMITS_IN_RUN)
            add_commit(replay);
        break;
    case LAGGING:
        if ((changes_metadata(&last[1].call) &&
             is_chosen(replay->choice, replay->metadata_changes++)) ||
            replay->pages >=
                SD_MAX((uint64_t)WINDOW, replay->dirty->written_pages / COMMITS_IN_RUN))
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
            follow_write(&replay, &recorded->call, replay.dirty->by_call[i]);
        has_changed = has_changed || changes_something(recorded->call.op);
        if (has_changed && !recorded->continues && i + 1 < program->calls.count) {
            follow_system_call(&replay, recorded);
            has_changed = false;
        }
    }
    add_commit(&replay);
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
        add_both_ways(plan, replay, manner,
                      (struct choice){.divisor = divisor, .modulus = 2, .remainder = 0});
}

static void add_choices(struct sd_plan *plan, struct replay replay)
{
    uint64_t files = replay.dirty->file_count;
    /* Of two files, holding one back is writing the other alone. */
    uint64_t groups = files > 2 ? SD_MIN(files, (uint64_t)FILE_GROUPS) : files / 2;
    for (uint64_t group = 0; group < groups; group++)
        add_both_ways(plan, replay, CHOOSING_FILES,
                      (struct choice){.divisor = 1, .modulus = FILE_GROUPS, .remainder = group});
    add_each_bit(plan, replay, CHOOSING_FILES, FILE_GROUPS, files);

    uint64_t pages = replay.dirty->new_page_count;
    uint64_t run = 1;
    while (run * PAGE_GROUPS < pages)
        run *= 2;
    add_each_bit(plan, replay, CHOOSING_PAGES, run, pages + run - 1); /* Runs are aligned. */
}

/* Two writes to two files have parted ways in AMP4 already. */
static void add_subsets(struct sd_plan *plan, struct replay replay)
{
    const struct sd_dirty_pages *dirty = replay.dirty;
    if (dirty->file_count < 2 || dirty->write_count <= 2 || dirty->write_count > FEW_WRITES ||
        dirty->written_pages > FEW_PAGES)
        return;
    uint32_t all = (1U << dirty->write_count) - 1;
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
         replay.dirty->has_overwrite && lag < SD_MIN(changes, (uint64_t)LONGEST_LAG); lag++) {
        replay.choice = (struct choice){.divisor = 1, .modulus = LONGEST_LAG, .remainder = lag};
        add_replay(plan, replay, LAGGING);
    }
}

void sd_plan_without_writeback(struct sd_plan *plan, const struct sd_program *program,
                               const struct sd_port *port)
{
    struct sd_arena arena = {0};
    struct sd_dirty_pages dirty = sd_dirty_pages_of(program, &arena);
    const struct replay replay = {.program = program, .port = port, .dirty = &dirty};
    add_replay(plan, replay, AS_RECORDED);
    if (program->amplifies && port->roles[SD_COMMITS_METADATA])
        add_replay(plan, replay, COMMITTING);
    sd_arena_free(&arena);
}

void sd_plan_program(struct sd_plan *plan, const struct sd_program *program,
                     const struct sd_port *port)
{
    struct replay replay = {.program = program, .port = port};
    plan->description = "the recorded run, not amplified";
    add_replay(plan, replay, AS_RECORDED);
    if (!program->amplifies)
        return;
    struct sd_arena arena = {0};
    struct sd_dirty_pages dirty = sd_dirty_pages_of(program, &arena);
    replay.dirty = &dirty;
    if (port->roles[SD_COMMITS_METADATA])
        add_replay(plan, replay, COMMITTING);
    if (sd_port_supports(port, SD_SYNC))
        add_replay(plan, replay, SYNCING);
    if (dirty.written_pages > 0 && (port->calls.write_back || port->roles[SD_WRITES_DATA_BACK]))
        add_replay(plan, replay, WRITING_BACK);
    if (port->calls.write_back)
        add_choices(plan, replay);
    if (plan->files.count > 1)
        plan->description = "the recorded run, as it is and amplified";
    if (port->calls.write_back && port->roles[SD_COMMITS_METADATA]) {
        add_lags(plan, replay);
        add_subsets(plan, replay);
    }
    sd_arena_free(&arena);
}
