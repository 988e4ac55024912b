/* oracle/rounds.c: the calls of a follow-up.
 *
 * A counter that recovery has set too low catches up as the calls go on, and then hides its damage.
 * So the first round makes only one change to each file and directory before its remount. */
#include "oracle/follow_up.h"

#include <string.h>

enum {
    NEW_FILE_COUNT = 5, /* More than a small port has CPUs, each with its own free inodes. */

    GAP = 37,
    LENGTH = 11
};

_Static_assert(SD_ROUND_DIRECTORY_LIMIT <= SD_ROUND_FILE_LIMIT, "a choice holds either");

struct choice {
    const struct sd_entry *items[SD_ROUND_FILE_LIMIT];
    size_t count;
};

/* Those that have changed last, as far as the port says, since the crash has struck near them. Of
 * equals, the later paths. */
static struct choice choose(const struct sd_view *view, enum sundew_type type, size_t limit)
{
    struct choice choice = {0};
    for (size_t i = view->count; i-- > 0;) {
        const struct sd_entry *entry = &view->items[i];
        if (entry->attributes.type != type || entry->first_link != i)
            continue;
        size_t place = choice.count;
        choice.count = SD_MIN(choice.count + 1, limit);
        for (; place > 0 && choice.items[place - 1]->attributes.ctime < entry->attributes.ctime;
             place--) {
            if (place < limit)
                choice.items[place] = choice.items[place - 1];
        }
        if (place < limit)
            choice.items[place] = entry;
    }
    return choice;
}

static struct choice choose_files(const struct sd_follow_up *follow_up)
{
    return choose(&follow_up->view, SUNDEW_FILE, SD_ROUND_FILE_LIMIT);
}

static struct choice choose_directories(const struct sd_follow_up *follow_up)
{
    return choose(&follow_up->view, SUNDEW_DIRECTORY, SD_ROUND_DIRECTORY_LIMIT);
}

/* One that no file has, or had at recovery; or NULL. Every port allows a name of one letter. */
static const char *new_path(const struct sd_follow_up *follow_up, const char *directory)
{
    for (const char *letter = "~=+_@%9876543210"; *letter; letter++) {
        const char *path = sd_path_join(follow_up->arena, directory, (char[]){*letter, '\0'});
        struct sd_place place;
        if (sd_tree_resolve(&follow_up->reference.tree, path, false, &place) != 0 &&
            !sd_view_find(follow_up->origin, path))
            return strlen(path) <= SD_PATH_LIMIT ? path : NULL;
    }
    return NULL;
}

/* Makes the call with a new name in the directory. Returns that name, or NULL. */
static const char *make_name(struct sd_follow_up *follow_up, struct sd_call call,
                             const char *directory)
{
    const char *path = new_path(follow_up, directory);
    *(call.path ? &call.new_path : &call.path) = path;
    return path && sd_follow_up_call(follow_up, call) ? path : NULL;
}

static const char *create(struct sd_follow_up *follow_up, const char *directory)
{
    return make_name(follow_up, (struct sd_call){.op = SD_CREAT}, directory);
}

/* Writes a little way past `start`. Near the largest size, the gap and the write shrink to fit. */
static void write_past(struct sd_follow_up *follow_up, const char *path, uint64_t start)
{
    uint64_t limit =
        SD_MIN(follow_up->reference.tree.limits.size_max, (uint64_t)SD_FILE_SIZE_LIMIT);
    /* Without read, the tree would not show what the reference holds. */
    if (!path || !follow_up->oracle->port->calls.read || start >= limit)
        return;
    /* A file system that needs repair may leave stale data past the end of a file. */
    uint64_t gap = follow_up->oracle->contract->is_repaired ? 0 : GAP;
    uint64_t offset = start + SD_MIN((limit - start) / 2, gap);
    sd_follow_up_call(follow_up,
                      (struct sd_call){.op = SD_WRITE,
                                       .path = path,
                                       .offset = offset,
                                       .length = SD_MIN(limit - offset, (uint64_t)LENGTH)});
}

static void call_on(struct sd_follow_up *follow_up, enum sd_op op, const char *path)
{
    sd_follow_up_call(follow_up, (struct sd_call){.op = op, .path = path});
}

/* A further crash can then hold the port to what it has promised since recovery. */
static void make_durable(struct sd_follow_up *follow_up, const struct choice *files)
{
    if (!sd_contract_defers(follow_up->oracle->contract) ||
        sd_follow_up_call(follow_up, (struct sd_call){.op = SD_SYNC}))
        return;
    for (size_t i = 0; i < files->count; i++)
        call_on(follow_up, SD_FSYNC, files->items[i]->path);
}

/* The gap lies in the file's last block, where an interrupted append has left its bytes. */
void sd_first_round(struct sd_follow_up *follow_up)
{
    struct choice files = choose_files(follow_up);
    struct choice directories = choose_directories(follow_up);
    for (size_t i = 0; i < files.count; i++)
        write_past(follow_up, files.items[i]->path, files.items[i]->content.size);
    for (size_t i = 0; i < directories.count; i++)
        create(follow_up, directories.items[i]->path);
    make_durable(follow_up, &files);
}

/* A journal holds freed blocks back until it has committed. */
static void release_freed_blocks(struct sd_follow_up *follow_up)
{
    if (sd_contract_defers(follow_up->oracle->contract))
        sd_follow_up_call(follow_up, (struct sd_call){.op = SD_SYNC});
}

static bool has_data(const struct sd_view *view)
{
    SD_EACH(entry, *view) {
        if (entry->content.size > 0)
            return true;
    }
    return false;
}

/* The new file takes an inode and if it can a name that were in use before the crash. It also takes
 * a block, if one has held data or may still lie in a journal. */
void sd_refill_round(struct sd_follow_up *follow_up, const struct sd_view *deleted)
{
    struct choice files = choose(deleted, SUNDEW_FILE, 1);
    release_freed_blocks(follow_up);
    const char *path =
        files.count > 0 ? strrchr(files.items[0]->path, '/') : new_path(follow_up, "/");
    bool takes_block = has_data(deleted) || sd_contract_defers(follow_up->oracle->contract);
    if (path && sd_follow_up_call(follow_up, (struct sd_call){.op = SD_CREAT, .path = path}) &&
        takes_block)
        write_past(follow_up, path, 0);
}

/* Overwrites, writes beyond a hole, and changes names. */
static void change_everything(struct sd_follow_up *follow_up)
{
    struct choice files = choose_files(follow_up);
    for (size_t i = 0; i < files.count; i++) {
        const struct sd_entry *file = files.items[i];
        if (file->content.size == 0)
            continue;
        write_past(follow_up, file->path, 0);
        write_past(follow_up, file->path, (file->content.size / SD_PAGE + 1) * SD_PAGE);
    }
    const char *directory = make_name(follow_up, (struct sd_call){.op = SD_MKDIR}, "/");
    for (size_t i = 0; i < files.count; i++)
        make_name(follow_up,
                  (struct sd_call){.op = i % 2 ? SD_LINK : SD_RENAME, .path = files.items[i]->path},
                  directory ? directory : "/");
}

/* New files and a new directory take the inodes and blocks that old ones have just given up. */
static void reuse(struct sd_follow_up *follow_up)
{
    struct choice files = choose_files(follow_up);
    for (size_t i = 0; i < files.count; i++) {
        const struct sd_entry *file = files.items[i];
        if (file->attributes.links > 1)
            sd_follow_up_call(follow_up, (struct sd_call){.op = SD_TRUNCATE,
                                                          .path = file->path,
                                                          .length = file->content.size / 3});
        call_on(follow_up, SD_UNLINK, file->path);
    }
    release_freed_blocks(follow_up);
    make_name(follow_up, (struct sd_call){.op = SD_MKDIR}, "/");
    for (size_t i = 0; i < NEW_FILE_COUNT; i++) {
        const char *path = create(follow_up, "/");
        if (i % 2 == 0)
            write_past(follow_up, path, i * GAP);
    }
}

sd_round *const sd_further_rounds[] = {change_everything, reuse, NULL};
