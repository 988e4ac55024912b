#include "sim/record/program/checker.h"

#include "base/file.h"
#include "base/keeper.h"
#include "base/path.h"
#include "models/reference/effects.h"
#include "sim/record/program/copy.h"
#include "sim/record/program/guard.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OBJECTION_LIMIT = 4096,
    OBJECTION_LENGTH = 1000,
    PASS_SLOTS = 1 << 18
};

/* What the command needs of a bystander. */
enum {
    NAME = 1, /* With its type, mode, size and age. */
    CONTENTS = 2
};

struct objection {
    atomic_bool is_ready;
    XXH128_hash_t tree;
    char text[OBJECTION_LENGTH];
};

/* Shared between processes. Texts are string literals, whose addresses a fork keeps. */
struct shared {
    atomic_int status;
    struct sd_error error; /* Written by whoever set the status. */
    const char *_Atomic shortfall;
    atomic_bool saw_a_change;
    atomic_size_t objection_count;
    struct objection objections[OBJECTION_LIMIT];
    /* The names of trees that have passed, in any worker or session, each in two halves. A slot
     * that two have written at once may hold the name of neither. */
    _Atomic uint64_t passes[PASS_SLOTS][2];
    atomic_uchar needs[]; /* By bystander, and then by idle file. */
};

struct sd_checker {
    const struct sd_program *program;
    struct sd_time_limit time_limit;
    struct sd_kept_folder folder;
    struct sd_real_folder real;
    struct sd_effects effects;
    struct sd_words changed; /* The paths at which crash trees may differ. */
    struct sd_words parents; /* The directories above those. */
    struct shared *shared;
    size_t shared_size;
    struct sd_arena arena;
};

/* One run of the command. Files are known by their inodes, which a rename does not change. */
struct run {
    struct sd_checker *checker;
    struct sd_view whole;
    const char *copy;
    struct sd_arena *arena;
    dev_t device;
    uint64_t *inodes;
    struct sd_map entries;   /* By inode: 1 + the first. */
    bool *is_unlinked;       /* Its inode may since have gone to a new file. */
    uint8_t *needs;          /* By first entry. */
    struct sd_words glanced; /* Parents that it has looked up, and not gone on into. */
};

static void add_changed(struct sd_checker *checker, const char *path)
{
    if (!path || !path[1])
        return;
    SD_PUSH(checker->changed, path);
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/'))
        SD_PUSH(checker->parents,
                sd_arena_substring(&checker->arena, path, (size_t)(slash - path)));
}

static void list_changed(struct sd_checker *checker)
{
    const struct sd_program *program = checker->program;
    for (size_t i = 0; i < program->calls.count; i++) {
        const struct sd_call *call = &program->calls.items[i].call;
        /* The set-up's other names of a file change with it. Its directories do not. */
        if (i < program->setup_count ? call->op != SD_LINK : !checker->effects.alters[i])
            continue;
        add_changed(checker, call->path);
        add_changed(checker, call->new_path);
    }
    sd_words_sort(&checker->changed);
    sd_words_sort(&checker->parents);
}

enum sd_status sd_checker_open(struct sd_program *program, const struct sd_time_limit *time_limit,
                               struct sd_error *err)
{
    struct sd_checker *checker = program->checker = sd_alloc(sizeof *checker);
    *checker = (struct sd_checker){.program = program, .time_limit = *time_limit};
    checker->effects = sd_effects_of(program, &checker->arena);
    checker->shared_size =
        sizeof(struct shared) + program->bystanders.count + checker->effects.idle.count;
    list_changed(checker);
    sd_real_folder_open(&checker->real, program->folder, &checker->changed);
    void *memory =
        mmap(NULL, checker->shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return sd_fail(err, SD_ESYSTEM, "cannot share memory with workers: %s", strerror(errno));
    checker->shared = memory;
    return sd_kept_folder_make(&checker->folder, &checker->arena, err);
}

void sd_checker_close(struct sd_program *program)
{
    struct sd_checker *checker = program->checker;
    if (!checker)
        return;
    sd_kept_folder_remove(&checker->folder);
    sd_real_folder_close(&checker->real);
    if (checker->shared)
        munmap(checker->shared, checker->shared_size);
    free(checker->changed.items);
    free(checker->parents.items);
    sd_arena_free(&checker->arena);
    free(checker);
    program->checker = NULL;
}

static void need_children(struct run *run, size_t directory)
{
    const char *path = directory ? run->whole.items[directory].path : "";
    for (size_t i = directory + 1; i < run->whole.count; i++) {
        const char *below = sd_path_below(run->whole.items[i].path, path);
        if (!below)
            return;
        if (*below && !strchr(below + 1, '/'))
            run->needs[run->whole.items[i].first_link] |= NAME;
    }
}

static void note_file(struct run *run, const struct sd_visit *visit)
{
    const struct stat *status = visit->status;
    uint32_t known = status->st_dev == run->device ? sd_map_get(&run->entries, status->st_ino) : 0;
    if (!known)
        return;
    size_t index = known - 1;
    if (run->is_unlinked[index] && S_ISREG(status->st_mode) &&
        status->st_mtime != run->whole.items[index].attributes.mtime)
        return;
    run->is_unlinked[index] |= (visit->effects & SD_UNLINKS) != 0;
    run->needs[index] |= NAME;
    /* Whether a directory can be removed depends on what it holds. */
    if (S_ISDIR(status->st_mode) && visit->effects & (SD_READS | SD_UNLINKS))
        need_children(run, index);
    else if (S_ISREG(status->st_mode) && visit->effects & SD_READS)
        run->needs[index] |= CONTENTS;
}

/* A directory's attributes may change with what it holds. But one that the command goes on into, as
 * by `cd`, has only been looked up on the way. */
static void note_path(struct run *run, const char *path, const struct sd_visit *visit)
{
    const struct sd_checker *checker = run->checker;
    bool is_parent = sd_words_hold(&checker->parents, path);
    if (sd_words_hold(&checker->changed, path) || (is_parent && visit->effects))
        checker->shared->saw_a_change = true;
    size_t kept = 0;
    SD_EACH(directory, run->glanced) {
        if (!sd_path_below(path, *directory))
            run->glanced.items[kept++] = *directory;
    }
    run->glanced.count = kept;
    /* Every shell looks up its working directory. */
    if (is_parent && visit->is_last && *path)
        SD_PUSH(run->glanced, sd_arena_string(run->arena, path));
}

static void on_visit(void *context, const struct sd_visit *visit)
{
    struct run *run = context;
    const char *path = sd_path_below(visit->path, run->copy);
    if (path && !run->checker->shared->saw_a_change)
        note_path(run, path, visit);
    if (visit->status)
        note_file(run, visit);
}

/* A server that the command asks is not traced, but its reads show in the access times. */
static void note_other_readers(struct run *run, struct sd_arena *arena)
{
    for (size_t i = 1; i < run->whole.count; i++) {
        const struct sd_entry *entry = &run->whole.items[i];
        if (entry->attributes.type != SUNDEW_FILE || run->needs[entry->first_link] & CONTENTS)
            continue;
        struct stat status;
        const char *path = sd_arena_format(arena, "%s%s", run->copy, entry->path);
        if (lstat(path, &status) == 0 && status.st_mtime == entry->attributes.mtime &&
            status.st_atime != status.st_mtime)
            on_visit(run, &(struct sd_visit){.path = path, .status = &status, .effects = SD_READS});
    }
}

/* An idle file is known by its contents, since the program may have moved it. False if the trace
 * has withheld them. */
static bool share_idle_need(const struct sd_checker *checker, const struct sd_content *content)
{
    const struct sd_program *program = checker->program;
    atomic_uchar *needs = checker->shared->needs + program->bystanders.count;
    for (size_t i = 0; i < checker->effects.idle.count; i++) {
        const struct sd_idle_file *file = &checker->effects.idle.items[i];
        if (needs[i] || !sd_idle_file_holds(file, program, content))
            continue;
        if (program->calls.items[file->first_write].is_withheld)
            return false;
        needs[i] = CONTENTS;
    }
    return true;
}

static enum sd_status share_needs(const struct run *run, struct sd_error *err)
{
    const struct sd_program *program = run->checker->program;
    SD_EACH(entry, run->whole) {
        uint8_t needs = run->needs[entry->first_link];
        const struct sd_entry *own = needs ? sd_view_find(&program->bystanders, entry->path) : NULL;
        if (own)
            run->checker->shared->needs[own - program->bystanders.items] |= needs;
        if (!(needs & CONTENTS))
            continue;
        if (own ? sd_words_hold(&program->withheld, entry->path)
                : !share_idle_need(run->checker, &entry->content))
            return sd_fail(
                err, SD_EINPUT,
                "the check command now reads %.500s, whose contents the trace does not hold; run `sundew app` again, with --whole-folder",
                entry->path);
    }
    return SD_OK;
}

static enum sd_status run_in(struct run *run, struct sd_guarded *guarded, struct sd_arena *arena,
                             struct sd_guarded_end *end, struct sd_error *err)
{
    struct stat home;
    if (mkdir(guarded->home, 0700) != 0 || stat(guarded->home, &home) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot create %s: %s", guarded->home, strerror(errno));
    run->device = home.st_dev;
    SD_TRY(sd_copy_write(&run->whole, run->copy, run->checker->program->folder, run->inodes, err));
    for (size_t i = 0; i < run->whole.count; i++) {
        if (run->inodes[i])
            sd_map_put(&run->entries, run->inodes[i], (uint32_t)run->whole.items[i].first_link + 1);
    }
    SD_TRY(sd_guarded_run(guarded, arena, end, err));
    note_other_readers(run, arena);
    if (run->glanced.count > 0)
        run->checker->shared->saw_a_change = true;
    return share_needs(run, err);
}

static enum sd_status run_on_copy(struct sd_checker *checker, const struct sd_view *tree,
                                  uint64_t printed, struct sd_time_limit time_limit,
                                  struct sd_arena *arena, struct sd_guarded_end *end,
                                  struct sd_error *err)
{
    const char *home = sd_arena_format(arena, "%s/%d", checker->folder.path, getpid());
    struct run run = {.checker = checker,
                      .whole = sd_program_whole(checker->program, tree, arena),
                      .arena = arena,
                      .copy = sd_arena_format(arena, "%s/site", home)};
    run.inodes = SD_NEW(arena, uint64_t, run.whole.count);
    run.is_unlinked = SD_NEW(arena, bool, run.whole.count);
    run.needs = SD_NEW(arena, uint8_t, run.whole.count);
    struct sd_guarded guarded = {.command = checker->program->check,
                                 .real = &checker->real,
                                 .home = home,
                                 .copy = run.copy,
                                 .output = checker->program->output,
                                 .printed = printed,
                                 .time_limit = time_limit,
                                 .visit = on_visit,
                                 .context = &run};
    enum sd_status status = run_in(&run, &guarded, arena, end, err);
    sd_remove_folder(home);
    sd_map_free(&run.entries);
    free(run.glanced.items);
    return status;
}

static const char *describe(const struct sd_guarded_end *end, struct sd_arena *arena)
{
    const char *how;
    if (end->has_hung)
        how = sd_arena_format(arena, "takes over %d seconds", SD_CHECK_SECONDS);
    else if (WIFSIGNALED(end->status))
        how = sd_arena_format(arena, "is killed by signal %d", WTERMSIG(end->status));
    else if (end->status != 0)
        how = sd_arena_format(arena, "exits %d", WEXITSTATUS(end->status));
    else
        return NULL;
    return sd_printable(arena, sd_arena_format(arena, "the check %s%s%s", how,
                                               *end->output ? ": " : "", end->output));
}

static void remember(struct shared *shared, XXH128_hash_t tree, const char *text)
{
    size_t index = shared->objection_count++;
    if (index >= OBJECTION_LIMIT)
        return;
    struct objection *objection = &shared->objections[index];
    objection->tree = tree;
    snprintf(objection->text, sizeof objection->text, "%s", text);
    objection->is_ready = true;
}

static const char *recall(struct shared *shared, XXH128_hash_t tree)
{
    for (size_t i = 0; i < SD_MIN(shared->objection_count, (size_t)OBJECTION_LIMIT); i++) {
        const struct objection *objection = &shared->objections[i];
        if (objection->is_ready && XXH128_isEqual(objection->tree, tree))
            return objection->text;
    }
    return NULL;
}

const char *sd_checker_run(struct sd_checker *checker, const struct sd_view *tree,
                           XXH128_hash_t name, const volatile sig_atomic_t *stop,
                           struct sd_arena *arena)
{
    struct shared *shared = checker->shared;
    _Atomic uint64_t *pass = shared->passes[name.low64 % PASS_SLOTS];
    if (name.high64 && pass[0] == name.low64 && pass[1] == name.high64)
        return NULL;
    struct sd_looks looks;
    const char *objection = sd_checker_ask(
        checker, tree, sd_program_printed(checker->program, SIZE_MAX), stop, arena, &looks);
    if (looks.is_void)
        return recall(shared, name);
    if (objection) {
        remember(shared, name, objection);
    } else {
        pass[0] = name.low64;
        pass[1] = name.high64;
    }
    return objection;
}

const char *sd_checker_ask(struct sd_checker *checker, const struct sd_view *tree, uint64_t printed,
                           const volatile sig_atomic_t *stop, struct sd_arena *arena,
                           struct sd_looks *looks)
{
    struct shared *shared = checker->shared;
    struct sd_time_limit time_limit = checker->time_limit;
    time_limit.interrupted = stop ? stop : time_limit.interrupted;
    struct sd_guarded_end end = {.stopped = sd_time_limit_reached(&time_limit)};
    struct sd_error err;
    enum sd_status status = (enum sd_status)shared->status;
    if (status == SD_OK && !end.stopped) {
        status = run_on_copy(checker, tree, printed, time_limit, arena, &end, &err);
        if (status != SD_OK &&
            atomic_compare_exchange_strong(&shared->status, &(int){SD_OK}, status))
            shared->error = err;
    }
    *looks = (struct sd_looks){.is_everything = true, .is_void = status != SD_OK || end.stopped};
    if (end.stopped)
        shared->shortfall = end.stopped;
    return looks->is_void ? NULL : describe(&end, arena);
}

enum sd_status sd_checker_status(const struct sd_checker *checker, struct sd_error *err)
{
    if (checker->shared->status != SD_OK)
        *err = checker->shared->error;
    return (enum sd_status)checker->shared->status;
}

const char *sd_checker_shortfall(const struct sd_checker *checker)
{
    return checker->shared->shortfall;
}

bool sd_checker_saw_a_change(const struct sd_checker *checker)
{
    return checker->shared->saw_a_change;
}

void sd_checker_trim(struct sd_program *program, struct sd_arena *arena)
{
    const struct sd_view *all = &program->bystanders;
    const atomic_uchar *needs = program->checker->shared->needs;
    const struct sd_effects *effects = &program->checker->effects;
    for (size_t i = 0; i < effects->idle.count; i++) {
        if (!needs[all->count + i])
            sd_idle_file_withhold(&effects->idle.items[i], program);
    }
    struct sd_view kept = {SD_NEW(arena, struct sd_entry, all->count), 0};
    struct sd_words withheld = {SD_NEW(arena, const char *, all->count), 0, 0};
    /* Backwards, a directory comes just after what it holds. */
    for (size_t i = all->count; i-- > 0;) {
        struct sd_entry entry = all->items[i];
        if (!needs[i] && !(kept.count > 0 && sd_path_below(SD_LAST(kept).path, entry.path)))
            continue;
        if (entry.attributes.type == SUNDEW_FILE && entry.content.size > 0 &&
            !(needs[i] & CONTENTS)) {
            entry.content = sd_content_resize(arena, (struct sd_content){0}, entry.content.size);
            withheld.items[withheld.count++] = entry.path;
        }
        entry.inode = entry.first_link + 1;
        kept.items[kept.count++] = entry;
    }
    sd_view_finish(&kept);
    sd_words_sort(&withheld);
    program->bystanders = kept;
    program->withheld = withheld;
}
