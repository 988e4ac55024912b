#include "sim/record/program/outside.h"

#include "base/path.h"
#include "sim/record/program/paths.h"

#include <string.h>
#include <xxhash.h>

static struct sd_outside_file *file_for(struct sd_outside *outside, const struct sd_visit *visit)
{
    uint64_t key = XXH3_64bits(visit->path, strlen(visit->path));
    for (uint32_t known; (known = sd_map_get(&outside->by_path, key)); key++) {
        if (strcmp(outside->files.items[known - 1].path, visit->path) == 0)
            return &outside->files.items[known - 1];
    }
    struct sd_outside_file file = {.path = sd_arena_string(outside->arena, visit->path),
                                   .existed = visit->status != NULL};
    if (visit->status)
        file.before = *visit->status;
    SD_PUSH(outside->files, file);
    sd_map_put(&outside->by_path, key, (uint32_t)outside->files.count);
    return &SD_LAST(outside->files);
}

static void note(void *context, const struct sd_visit *visit)
{
    struct sd_outside *outside = context;
    if (!visit->is_last || sd_path_below(visit->path, outside->root) ||
        sd_path_below(visit->path, "/proc") || (visit->status && !sd_is_stored(visit->status)))
        return;
    struct sd_outside_file *file = file_for(outside, visit);
    if (!file->link)
        file->link = sd_arena_string(outside->arena, visit->link);
}

void sd_outside_watch(struct sd_outside *outside, const struct sd_syscall *call)
{
    sd_paths_visit_call(
        call, &(struct sd_visitor){
                  .home = outside->root, .visit = note, .context = outside, .effects = SD_CHANGES});
}

/* A call may fail, and a file that is opened for writing need not be written. A directory's times
 * change with what it holds, which is judged by itself. */
static bool has_changed(const struct sd_outside_file *file)
{
    struct stat now;
    bool exists = lstat(file->path, &now) == 0;
    if (!exists || !file->existed)
        return file->existed || (exists && sd_is_stored(&now));
    if (now.st_ino != file->before.st_ino || now.st_mode != file->before.st_mode)
        return true;
    return !S_ISDIR(now.st_mode) && (now.st_size != file->before.st_size ||
                                     now.st_ctim.tv_sec != file->before.st_ctim.tv_sec ||
                                     now.st_ctim.tv_nsec != file->before.st_ctim.tv_nsec);
}

static const char *describe(const struct sd_outside *outside, const char *path, const char *link)
{
    struct sd_arena *arena = outside->arena;
    return sd_arena_format(
        arena,
        "the symlink %s leads out of the folder, and the program changed %s there; give --dir a folder that holds both",
        sd_quoted(arena, link), sd_quoted(arena, path));
}

/* The program may have resolved the link itself, or have entered the directory earlier. */
static const char *change_behind(const struct sd_outside *outside, const char *link,
                                 const char *target)
{
    int parent_length = (int)(strrchr(link, '/') - link);
    const char *path = *target == '/' ? target
                                      : sd_arena_format(outside->arena, "%s%.*s/%s", outside->root,
                                                        parent_length, link, target);
    const char *end = sd_resolve_path(path, outside->arena);
    if (sd_path_below(end, outside->root))
        return NULL;
    SD_EACH(file, outside->files) {
        if (sd_path_below(file->path, end) && has_changed(file))
            return describe(outside, file->path, link);
    }
    return NULL;
}

const char *sd_outside_linked_change(const struct sd_outside *outside,
                                     const struct sd_program *program)
{
    const char *found = NULL;
    SD_EACH(file, outside->files) {
        if (!found && file->link && has_changed(file))
            found = describe(outside, file->path, sd_path_below(file->link, outside->root));
    }
    SD_EACH(recorded, program->calls) {
        if (!found && recorded->call.op == SD_SYMLINK)
            found = change_behind(outside, recorded->call.path, recorded->call.target);
    }
    SD_EACH(entry, program->bystanders) {
        if (!found && entry->attributes.type == SUNDEW_SYMLINK)
            found = change_behind(outside, entry->path,
                                  sd_content_string(outside->arena, &entry->content));
    }
    return found;
}

const char *sd_outside_old_data(const struct sd_outside *outside)
{
    SD_EACH(file, outside->files) {
        if (file->existed && S_ISREG(file->before.st_mode) && file->before.st_size > 0 &&
            has_changed(file))
            return file->path;
    }
    return NULL;
}

void sd_outside_free(struct sd_outside *outside)
{
    free(outside->files.items);
    sd_map_free(&outside->by_path);
}
