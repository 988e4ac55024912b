#include "sim/record/program/checker.h"

#include "base/file.h"
#include "base/keeper.h"
#include "base/path.h"
#include "models/reference/effects.h"
#include "sim/record/program/guard.h"
#include "sim/record/program/onlooker.h"
#include "sim/record/program/originals.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the command needs of a bystander. */
enum {
    NAME = 1, /* With its type, mode, size and age. */
    CONTENTS = 2
};

/* Shared between processes. Texts are string literals, whose addresses a fork keeps. */
struct shared {
    atomic_int status;
    struct sd_error error; /* Written by whoever set the status. */
    const char *_Atomic shortfall;
    atomic_bool saw_a_change;
    atomic_bool saw_the_output;
    atomic_bool has_other_readers;       /* So no file may be hollow. */
    atomic_bool is_read[SD_CHUNK_LIMIT]; /* In any file. */
    atomic_uchar needs[];                /* By bystander, and then by idle file. */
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

    /* Each process has one copy, in which the bystanders that a run leaves intact stay. */
    pid_t keeper;
    struct sd_copied *kept; /* By bystander. */
    size_t kept_count;
};

/* One run of the command. */
struct run {
    struct sd_checker *checker;
    struct sd_view whole;
    const char *home;
    struct sd_copy copy;
    struct sd_onlooker onlooker;
    struct sd_arena *arena;
    size_t *bystanders;      /* By entry: its index among those, or SIZE_MAX. */
    bool is_spoilt;          /* Another process has read a hollow file. */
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
    checker->kept = SD_NEW(&checker->arena, struct sd_copied, program->bystanders.count);
    checker->kept_count = program->bystanders.count;
    list_changed(checker);
    sd_real_folder_open(&checker->real, program->folder, &checker->changed);
    void *memory =
        mmap(NULL, checker->shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return sd_fail(err, SD_ESYSTEM, "cannot share memory with workers: %s", strerror(errno));
    checker->shared = memory;
    return sd_kept_folder_make(&checker->folder, &checker->arena, err);
}

static void forget_copy(struct sd_checker *checker)
{
    for (size_t i = 0; i < checker->kept_count; i++) {
        free(checker->kept[i].lacks);
        checker->kept[i] = (struct sd_copied){0};
    }
}

void sd_checker_close(struct sd_program *program)
{
    struct sd_checker *checker = program->checker;
    if (!checker)
        return;
    forget_copy(checker);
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
    size_t index = sd_onlooker_entry(&run->onlooker, status);
    if (index == SIZE_MAX)
        return;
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
    if (sd_words_hold(&checker->changed, path) ||
        (is_parent && visit->effects & (SD_READS | SD_CHANGES)))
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
    const char *path = sd_path_below(visit->path, run->copy.folder);
    sd_onlooker_visit(&run->onlooker, visit);
    if (path && !run->checker->shared->saw_a_change)
        note_path(run, path, visit);
    if (visit->status)
        note_file(run, visit);
}

static void on_call(void *context, const struct sd_syscall *call)
{
    sd_onlooker_call(&((struct run *)context)->onlooker, call);
}

/* A server that the command asks is not traced, but its reads show in the access times. */
static void note_other_reader(struct run *run, size_t index, const struct stat *status)
{
    const struct sd_entry *entry = &run->whole.items[index];
    const char *path = sd_arena_format(run->arena, "%s%s", run->copy.folder, entry->path);
    run->is_spoilt |= run->copy.entries[entry->first_link].lacks != NULL;
    run->onlooker.looks.is_everything = run->onlooker.has_lost_sight = true;
    on_visit(run, &(struct sd_visit){.path = path, .status = status, .effects = SD_READS});
}

/* Returns whether the file is as it was made, so that it can serve the next run too. */
static bool inspect(struct run *run, int root, size_t index)
{
    const struct sd_entry *entry = &run->whole.items[index];
    struct stat status;
    if (entry->attributes.type != SUNDEW_FILE ||
        fstatat(root, entry->path + 1, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        status.st_mtime != entry->attributes.mtime)
        return false;
    bool is_read = status.st_atime != status.st_mtime;
    if (is_read && !(run->needs[entry->first_link] & CONTENTS))
        note_other_reader(run, index, &status);
    return run->bystanders[index] != SIZE_MAX && !run->onlooker.files[index].is_changed &&
           status.st_ino == run->copy.entries[index].inode && status.st_nlink == 1 &&
           entry->first_link == index && run->onlooker.files[index].next_link == 0 &&
           (status.st_mode & 07777) == entry->attributes.mode &&
           (uint64_t)status.st_size == entry->content.size &&
           (!is_read || utimensat(root, entry->path + 1,
                                  (const struct timespec[]){status.st_mtim, status.st_mtim},
                                  AT_SYMLINK_NOFOLLOW) == 0);
}

static void inspect_all(struct run *run)
{
    int root = open(run->copy.folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    for (size_t i = 1; i < run->whole.count && root >= 0; i++) {
        if (!inspect(run, root, i))
            continue;
        run->checker->kept[run->bystanders[i]] = run->copy.entries[i];
        run->copy.entries[i].lacks = NULL;
    }
    if (root >= 0)
        close(root);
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

static enum sd_status fail_as_withheld(const char *path, struct sd_error *err)
{
    return sd_fail(
        err, SD_EINPUT,
        "the check command now reads %.500s, whose contents the trace does not hold; run `sundew app` again, with --whole-folder",
        path);
}

static enum sd_status share_chunks(const struct run *run, const struct sd_entry *entry,
                                   uint64_t start, uint64_t length, struct sd_error *err)
{
    const bool *is_unread = run->checker->program->is_unread;
    uint64_t end = entry ? SD_MIN(start + length, entry->content.size) : 0;
    for (uint64_t chunk = start / SD_CHUNK; start < end && chunk * SD_CHUNK < end; chunk++) {
        if (is_unread && is_unread[chunk])
            return fail_as_withheld(entry->path, err);
        run->checker->shared->is_read[chunk] = true;
    }
    return SD_OK;
}

static enum sd_status share_looks(const struct run *run, struct sd_error *err)
{
    SD_EACH(look, run->onlooker.looks) {
        if (look->kind == SD_LOOKS_AT_BYTES)
            SD_TRY(share_chunks(run, sd_view_find(&run->whole, look->path), look->offset,
                                look->length, err));
        if (look->kind != SD_LOOKS_AT_OUTPUT)
            continue;
        run->checker->shared->saw_the_output = true;
        if (run->checker->program->is_output_cut)
            return sd_fail(
                err, SD_EINPUT,
                "the program has printed more than the %d MiB that SUNDEW_OUTPUT may hold",
                SD_PRINTED_LIMIT >> 20);
    }
    return SD_OK;
}

static enum sd_status share_needs(const struct run *run, struct sd_error *err)
{
    const struct sd_program *program = run->checker->program;
    SD_EACH(entry, run->whole) {
        uint8_t needs = run->needs[entry->first_link];
        size_t bystander = run->bystanders[entry - run->whole.items];
        bool own = bystander != SIZE_MAX;
        if (own && needs)
            run->checker->shared->needs[bystander] |= needs;
        if (!(needs & CONTENTS))
            continue;
        if (own ? sd_words_hold(&program->withheld, entry->path)
                : !share_idle_need(run->checker, &entry->content))
            return fail_as_withheld(entry->path, err);
        if (run->onlooker.has_lost_sight)
            SD_TRY(share_chunks(run, entry, 0, entry->content.size, err));
    }
    return SD_OK;
}

/* Both lists are sorted. A path that the crash tree has too may be either's, so it is not kept. */
static void match_bystanders(struct run *run)
{
    struct sd_checker *checker = run->checker;
    const struct sd_view *bystanders = &checker->program->bystanders;
    if (checker->keeper != getpid())
        forget_copy(checker);
    checker->keeper = getpid();
    for (size_t i = 0, next = 0; i < run->whole.count; i++) {
        bool is_next =
            next < bystanders->count && run->whole.items[i].path == bystanders->items[next].path;
        run->bystanders[i] = is_next ? next++ : SIZE_MAX;
        if (!is_next ||
            (i > 0 && strcmp(run->whole.items[i - 1].path, run->whole.items[i].path) == 0))
            continue;
        run->copy.entries[i] = checker->kept[next - 1];
        checker->kept[next - 1].lacks = NULL;
    }
    forget_copy(checker);
}

static void clear_home(const struct run *run)
{
    DIR *home = opendir(run->home);
    for (const struct dirent *name; home && (name = readdir(home));) {
        const char *path = sd_arena_format(run->arena, "%s/%s", run->home, name->d_name);
        if (strcmp(name->d_name, ".") != 0 && strcmp(name->d_name, "..") != 0 &&
            (strcmp(path, run->copy.folder) != 0 || run->onlooker.alters_directory))
            sd_remove_folder(path);
    }
    if (home)
        closedir(home);
}

static enum sd_status write_output(const char *path, const char *output, size_t size,
                                   struct sd_error *err)
{
    FILE *file = fopen(path, "wxe");
    bool is_written = file && (size == 0 || fwrite(output, size, 1, file) == 1);
    if (!file || fclose(file) != 0 || !is_written)
        return sd_fail(err, SD_ESYSTEM, "cannot write %s: %s", path, strerror(errno));
    return SD_OK;
}

/* What a run is to find, and what came of it. */
struct trial {
    const struct sd_view *tree;
    uint64_t printed;
    struct sd_time_limit time_limit;
    struct sd_guarded_end end;
    struct sd_looks *looks;
};

static enum sd_status run_in(struct run *run, struct trial *trial, struct sd_error *err)
{
    struct sd_checker *checker = run->checker;
    struct sd_guarded guarded = {.command = checker->program->check,
                                 .real = &checker->real,
                                 .home = run->home,
                                 .copy = run->copy.folder,
                                 .output = sd_arena_format(run->arena, "%s/output", run->home),
                                 .time_limit = trial->time_limit,
                                 .call = on_call,
                                 .visit = on_visit,
                                 .context = run};
    if (mkdir(run->home, 0700) != 0 && errno != EEXIST)
        return sd_fail(err, SD_ESYSTEM, "cannot create %s: %s", run->home, strerror(errno));
    SD_TRY(write_output(guarded.output, checker->program->output, trial->printed, err));
    SD_TRY(sd_copy_write(&run->copy, err));
    for (size_t i = 0; i < run->whole.count; i++)
        guarded.stops_at_writes |= run->copy.entries[i].lacks != NULL;
    sd_onlooker_init(&run->onlooker, &run->copy, guarded.output, run->arena);
    SD_TRY(sd_guarded_run(&guarded, run->arena, &trial->end, err));
    inspect_all(run);
    if (run->onlooker.status != SD_OK) {
        *err = run->onlooker.error;
        return run->onlooker.status;
    }
    if (run->glanced.count > 0)
        checker->shared->saw_a_change = true;
    *trial->looks = run->onlooker.looks;
    trial->looks->items = SD_KEEP(run->arena, run->onlooker.looks);
    SD_TRY(share_looks(run, err));
    return share_needs(run, err);
}

/* *is_spoilt: the run must be made again. */
static enum sd_status run_on_copy(struct sd_checker *checker, struct trial *trial,
                                  struct sd_arena *arena, bool *is_spoilt, struct sd_error *err)
{
    struct run run = {.checker = checker,
                      .whole = sd_program_whole(checker->program, trial->tree, arena),
                      .home = sd_arena_format(arena, "%s/%d", checker->folder.path, getpid()),
                      .arena = arena};
    run.copy = (struct sd_copy){.view = &run.whole,
                                .folder = sd_arena_format(arena, "%s/site", run.home),
                                .original = checker->program->folder,
                                .may_be_hollow = !checker->shared->has_other_readers,
                                .entries = SD_NEW(arena, struct sd_copied, run.whole.count)};
    run.bystanders = SD_NEW(arena, size_t, run.whole.count);
    run.is_unlinked = SD_NEW(arena, bool, run.whole.count);
    run.needs = SD_NEW(arena, uint8_t, run.whole.count);
    match_bystanders(&run);
    enum sd_status status = run_in(&run, trial, err);
    *is_spoilt = run.is_spoilt;
    if (run.is_spoilt) {
        checker->shared->has_other_readers = true;
        forget_copy(checker);
    }
    clear_home(&run);
    for (size_t i = 0; i < run.whole.count; i++)
        free(run.copy.entries[i].lacks);
    sd_onlooker_free(&run.onlooker);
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

const char *sd_checker_ask(struct sd_checker *checker, const struct sd_view *tree, uint64_t printed,
                           const volatile sig_atomic_t *stop, struct sd_arena *arena,
                           struct sd_looks *looks)
{
    struct shared *shared = checker->shared;
    struct trial trial = {
        .tree = tree, .printed = printed, .time_limit = checker->time_limit, .looks = looks};
    trial.time_limit.interrupted = stop ? stop : trial.time_limit.interrupted;
    trial.end.stopped = sd_time_limit_reached(&trial.time_limit);
    struct sd_error err;
    enum sd_status status = (enum sd_status)shared->status;
    for (bool is_due = true; is_due && status == SD_OK && !trial.end.stopped;) {
        status = run_on_copy(checker, &trial, arena, &is_due, &err);
        if (status != SD_OK &&
            atomic_compare_exchange_strong(&shared->status, &(int){SD_OK}, status))
            shared->error = err;
    }
    if (trial.end.stopped)
        shared->shortfall = trial.end.stopped;
    if (status == SD_OK && !trial.end.stopped)
        return describe(&trial.end, arena);
    *looks = (struct sd_looks){.is_everything = true, .is_void = true};
    return NULL;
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

bool sd_checker_saw_the_output(const struct sd_checker *checker)
{
    return checker->shared->saw_the_output;
}

/* The first chunk always stays, so that small files are whole. So does what the program changed. */
static void withhold_unread_chunks(struct sd_program *program, struct sd_arena *arena)
{
    bool *is_unread = SD_NEW(arena, bool, SD_CHUNK_LIMIT);
    uint64_t largest = 0;
    SD_EACH(entry, program->bystanders)
        largest = SD_MAX(largest, entry->content.size);
    for (size_t i = 0; i < program->setup_count; i++)
        largest = SD_MAX(largest, program->calls.items[i].call.offset + 1);
    for (uint64_t chunk = 1; chunk * SD_CHUNK < largest; chunk++)
        is_unread[chunk] = !program->checker->shared->is_read[chunk];
    for (size_t i = 0; i < program->setup_count; i++) {
        struct sd_recorded *recorded = &program->calls.items[i];
        recorded->is_withheld |= recorded->call.op == SD_WRITE &&
                                 is_unread[recorded->call.offset / SD_CHUNK] &&
                                 sd_originals_hold(program, recorded->call.data);
    }
    program->is_unread = memchr(is_unread, true, SD_CHUNK_LIMIT) ? is_unread : NULL;
}

void sd_checker_trim(struct sd_program *program, struct sd_arena *arena)
{
    withhold_unread_chunks(program, arena);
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
