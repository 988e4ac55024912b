#include "sim/record/program/onlooker.h"

#include "base/path.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    SECTOR = 512, /* Ranges are widened to these, so that reading bytewise makes few looks. */
    PIN_LIMIT = 256
};

void sd_onlooker_init(struct sd_onlooker *onlooker, const struct sd_copy *copy, const char *output,
                      struct sd_arena *arena)
{
    const struct sd_view *view = copy->view;
    struct stat root = {0};
    stat(copy->folder, &root);
    *onlooker = (struct sd_onlooker){.copy = copy,
                                     .output = output,
                                     .arena = arena,
                                     .device = root.st_dev,
                                     .files = SD_NEW(arena, struct sd_watched_file, view->count)};
    for (size_t i = view->count; i-- > 0;) {
        size_t first = view->items[i].first_link;
        onlooker->files[i].cut = UINT64_MAX;
        if (copy->entries[i].inode)
            sd_map_put(&onlooker->entries, copy->entries[i].inode, (uint32_t)first + 1);
        if (first != i) {
            onlooker->files[i].next_link = onlooker->files[first].next_link;
            onlooker->files[first].next_link = i;
        }
    }
}

void sd_onlooker_free(struct sd_onlooker *onlooker)
{
    SD_EACH(pin, onlooker->pins)
        close(*pin);
    sd_map_free(&onlooker->entries);
    sd_map_free(&onlooker->known_looks);
    free(onlooker->looks.items);
    free(onlooker->moving.items);
    free(onlooker->pins.items);
    free(onlooker->made.items);
}

size_t sd_onlooker_entry(const struct sd_onlooker *onlooker, const struct stat *status)
{
    bool is_near = status && status->st_dev == onlooker->device;
    return (size_t)(is_near ? sd_map_get(&onlooker->entries, status->st_ino) : 0) - 1;
}

static void add(struct sd_onlooker *onlooker, struct sd_look look)
{
    const uint64_t numbers[] = {look.kind, look.offset, look.length};
    const char *path = look.path ? look.path : "";
    uint64_t key = XXH3_64bits_withSeed(path, strlen(path), XXH3_64bits(numbers, sizeof numbers));
    for (uint32_t known; (known = sd_map_get(&onlooker->known_looks, key)); key++) {
        const struct sd_look *old = &onlooker->looks.items[known - 1];
        if (old->kind == look.kind && old->offset == look.offset && old->length == look.length &&
            (!old->path || strcmp(old->path, path) == 0))
            return;
    }
    look.path = sd_arena_string(onlooker->arena, look.path);
    SD_PUSH(onlooker->looks, look);
    sd_map_put(&onlooker->known_looks, key, (uint32_t)onlooker->looks.count);
}

/* In another tree, the names of one file may be those of several. */
static void add_for_file(struct sd_onlooker *onlooker, size_t index, struct sd_look look)
{
    do {
        look.path = onlooker->copy->view->items[index].path;
        add(onlooker, look);
        index = onlooker->files[index].next_link;
    } while (index != 0);
}

static void add_bytes(struct sd_onlooker *onlooker, size_t index, struct sd_byte_range range)
{
    uint64_t end = SD_MIN(range.end, onlooker->files[index].cut);
    end = SD_MIN(end, (uint64_t)INT64_MAX - SECTOR);
    if (range.start >= end)
        return;
    uint64_t start = range.start / SECTOR * SECTOR;
    add_for_file(onlooker, index,
                 (struct sd_look){.kind = SD_LOOKS_AT_BYTES,
                                  .offset = start,
                                  .length = (end - start + SECTOR - 1) / SECTOR * SECTOR});
}

static void fill(struct sd_onlooker *onlooker, size_t index, const char *path,
                 struct sd_byte_range range)
{
    if (onlooker->status == SD_OK)
        onlooker->status =
            sd_copy_fill(onlooker->copy, index, path, range.start, range.end, &onlooker->error);
}

/* The command turns to a process that is not traced, which may read anything. */
static void lose_sight(struct sd_onlooker *onlooker)
{
    const struct sd_copy *copy = onlooker->copy;
    for (size_t i = 0; i < copy->view->count && !onlooker->has_lost_sight; i++) {
        if (!copy->entries[i].lacks)
            continue;
        struct stat status;
        const char *path =
            sd_arena_format(onlooker->arena, "%s%s", copy->folder, copy->view->items[i].path);
        if (lstat(path, &status) == 0 && sd_onlooker_entry(onlooker, &status) == i)
            fill(onlooker, i, path, SD_WHOLE_FILE);
    }
    onlooker->has_lost_sight = onlooker->looks.is_everything = true;
}

/* ---- Calls on descriptors ---- */

static bool is_of_the_copy(void *context, const struct stat *status)
{
    return sd_onlooker_entry(context, status) != SIZE_MAX;
}

/* Two threads may share a position. If one's call is still under way, it is not known where the
 * other's begins. */
static bool may_race(struct sd_onlooker *onlooker, size_t index, pid_t thread)
{
    if (onlooker->files[index].mover)
        return true;
    onlooker->files[index].mover = thread;
    SD_PUSH(onlooker->moving, index);
    return false;
}

static void end_moves(struct sd_onlooker *onlooker, pid_t thread)
{
    for (size_t i = onlooker->moving.count; i-- > 0;) {
        struct sd_watched_file *file = &onlooker->files[onlooker->moving.items[i]];
        if (file->mover != thread)
            continue;
        file->mover = 0;
        onlooker->moving.items[i] = onlooker->moving.items[--onlooker->moving.count];
    }
}

static void on_touch(void *context, const struct sd_touch *touch)
{
    struct sd_onlooker *onlooker = context;
    size_t index = sd_onlooker_entry(onlooker, &touch->status);
    struct sd_byte_range range = touch->range;
    if (touch->manner & SD_TOUCH_MEASURES)
        add_for_file(onlooker, index, (struct sd_look){.kind = SD_LOOKS_AT_STATUS});
    if (!S_ISREG(touch->status.st_mode) || touch->manner == SD_TOUCH_MEASURES)
        return;
    if (touch->manner & SD_TOUCH_MOVES && may_race(onlooker, index, touch->thread))
        range = SD_WHOLE_FILE;
    fill(onlooker, index, touch->link.text, range);
    if (touch->manner & SD_TOUCH_READS)
        add_bytes(onlooker, index, range);
    if (touch->manner & SD_TOUCH_CUTS)
        onlooker->files[index].cut = SD_MIN(onlooker->files[index].cut, range.start);
}

/* A socket that has a path is judged by that. */
static bool reaches_a_network(const struct sd_syscall *call)
{
    struct sockaddr_un name = {0};
    if (call->number == SYS_socket)
        return (int)call->arguments[0] != AF_UNIX;
    return call->number == SYS_connect &&
           sd_tracee_read(call->thread, call->arguments[1], &name,
                          offsetof(struct sockaddr_un, sun_path) + 1) &&
           !*name.sun_path;
}

void sd_onlooker_call(struct sd_onlooker *onlooker, const struct sd_syscall *call)
{
    end_moves(onlooker, call->thread);
    if (reaches_a_network(call))
        lose_sight(onlooker);
    sd_touches_visit(call, &(struct sd_toucher){
                               .cares = is_of_the_copy, .touch = on_touch, .context = onlooker});
}

/* ---- Calls on paths ---- */

static void visit_elsewhere(struct sd_onlooker *onlooker, const struct sd_visit *visit)
{
    if (strcmp(visit->path, onlooker->output) == 0)
        add(onlooker, (struct sd_look){.kind = SD_LOOKS_AT_OUTPUT});
    if (!visit->status && visit->effects & SD_MAKES)
        SD_PUSH(onlooker->made, sd_arena_string(onlooker->arena, visit->path));
    if (!visit->status || !(S_ISSOCK(visit->status->st_mode) || S_ISFIFO(visit->status->st_mode)))
        return;
    SD_EACH(path, onlooker->made) {
        if (strcmp(*path, visit->path) == 0)
            return;
    }
    lose_sight(onlooker);
}

/* If its inode could go to a new file, that must not be filled in. */
static void pin(struct sd_onlooker *onlooker, size_t index, const char *path)
{
    if (onlooker->files[index].is_pinned)
        return;
    int file = onlooker->pins.count < PIN_LIMIT ? open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC) : -1;
    onlooker->files[index].is_pinned = file >= 0;
    if (file >= 0) {
        SD_PUSH(onlooker->pins, file);
        return;
    }
    fill(onlooker, index, path, SD_WHOLE_FILE);
    onlooker->looks.is_everything = true; /* Nor may the new file's cut count for it. */
}

static void visit_directory(struct sd_onlooker *onlooker, size_t index,
                            const struct sd_visit *visit)
{
    /* Whether a directory can be removed depends on what it holds. */
    if (visit->effects & SD_UNLINKS || (visit->effects & (SD_READS | SD_OPENS)) == SD_READS)
        add_for_file(onlooker, index, (struct sd_look){.kind = SD_LOOKS_AT_LISTING});
    if (visit->effects & SD_CHANGES && !(visit->effects & SD_MAKES))
        onlooker->alters_directory = true;
    /* The paths below it no longer are the tree's. */
    if (visit->effects & SD_MOVES)
        onlooker->looks.is_everything = true;
}

static void visit_file(struct sd_onlooker *onlooker, size_t index, const struct sd_visit *visit)
{
    bool is_read_unseen = (visit->effects & (SD_READS | SD_OPENS)) == SD_READS;
    onlooker->files[index].is_changed |= (visit->effects & SD_CHANGES) != 0;
    if (is_read_unseen || visit->effects & SD_CUTS)
        fill(onlooker, index, visit->path, SD_WHOLE_FILE);
    if (is_read_unseen)
        add_bytes(onlooker, index, SD_WHOLE_FILE);
    /* Where a write lands, and what it leaves to be read, depends on the size. */
    if (is_read_unseen || (visit->effects & SD_CHANGES && visit->effects & (SD_OPENS | SD_CUTS)))
        add_for_file(onlooker, index, (struct sd_look){.kind = SD_LOOKS_AT_STATUS});
    /* Renaming a file onto another name of its own does nothing. */
    if (visit->effects & SD_MOVES && visit->effects & SD_UNLINKS)
        add_for_file(onlooker, index, (struct sd_look){.kind = SD_LOOKS_AT_STATUS});
}

void sd_onlooker_visit(struct sd_onlooker *onlooker, const struct sd_visit *visit)
{
    const char *path = sd_path_below(visit->path, onlooker->copy->folder);
    if (!path)
        visit_elsewhere(onlooker, visit);
    else if (*path)
        add(onlooker, (struct sd_look){.kind = SD_LOOKS_UP, .path = path});
    size_t index = sd_onlooker_entry(onlooker, visit->status);
    if (index == SIZE_MAX)
        return;
    if (visit->effects & SD_MEASURES)
        add_for_file(onlooker, index, (struct sd_look){.kind = SD_LOOKS_AT_STATUS});
    if (S_ISDIR(visit->status->st_mode))
        visit_directory(onlooker, index, visit);
    else if (S_ISREG(visit->status->st_mode))
        visit_file(onlooker, index, visit);
    if (visit->effects & SD_UNLINKS)
        pin(onlooker, index, visit->path);
}
