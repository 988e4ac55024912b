/* oracle/paths.c: the paths that a walk looks up, to see that what is not listed is not there.
 *
 * Every path that ever existed would make a long workload cost the square of its length. So beyond
 * RECENT_COUNT, a walk takes the most recent ones, and a share of the others that moves on with
 * each change of the tree. */
#include "oracle/oracle.h"

#include <string.h>

enum {
    RECENT_COUNT = 128,
    OLDER_COUNT = 32
};

static void note_path(struct sd_words *paths, const char *path, struct sd_arena *arena)
{
    size_t first = paths->count > RECENT_COUNT ? paths->count - RECENT_COUNT / 2 : 0;
    for (size_t i = first; i < paths->count; i++) {
        if (sd_path_compare(paths->items[i], path) == 0)
            return;
    }
    /* Appending in place is safe: older references hold a smaller count. */
    if (paths->count == paths->capacity) {
        paths->capacity = 2 * paths->count + 16;
        const char **larger = SD_NEW(arena, const char *, paths->capacity);
        for (size_t i = 0; i < paths->count; i++)
            larger[i] = paths->items[i];
        paths->items = larger;
    }
    paths->items[paths->count++] = path;
}

static bool lacks(const struct sd_view *view, size_t *cursor, const char *path)
{
    for (; *cursor < view->count; ++*cursor) {
        const char *other = view->items[*cursor].path;
        int order = other == path ? 0 : sd_path_compare(other, path);
        if (order >= 0) {
            *cursor += order == 0;
            return order > 0;
        }
    }
    return true;
}

void sd_reference_note_paths(struct sd_reference *reference, const struct sd_view *old,
                             struct sd_arena *arena)
{
    size_t cursor = 0;
    SD_EACH(entry, reference->view) {
        if (lacks(old, &cursor, entry->path))
            note_path(&reference->paths, entry->path, arena);
    }
    /* One that goes is recent again. What lay in a directory that goes is never looked up. */
    const char *gone = NULL;
    cursor = 0;
    SD_EACH(entry, *old) {
        if (!lacks(&reference->view, &cursor, entry->path) ||
            (gone && sd_starts_with(entry->path, gone) && entry->path[strlen(gone)] == '/'))
            continue;
        gone = entry->path;
        note_path(&reference->paths, gone, arena);
    }
    reference->changes++;
}

bool sd_reference_samples_paths(const struct sd_reference *reference)
{
    return reference->paths.count > RECENT_COUNT + OLDER_COUNT;
}

struct sd_words sd_reference_paths(const struct sd_reference *reference, bool all,
                                   struct sd_arena *arena)
{
    const struct sd_words *paths = &reference->paths;
    if (all || !sd_reference_samples_paths(reference))
        return *paths;
    size_t most = OLDER_COUNT + RECENT_COUNT + reference->view.count;
    struct sd_words chosen = {SD_NEW(arena, const char *, most), 0, most};
    size_t older = paths->count - RECENT_COUNT;
    for (size_t i = 0; i < OLDER_COUNT; i++)
        chosen.items[chosen.count++] = paths->items[(reference->changes * OLDER_COUNT + i) % older];
    for (size_t i = older; i < paths->count; i++)
        chosen.items[chosen.count++] = paths->items[i];
    SD_EACH(entry, reference->view)
        chosen.items[chosen.count++] = entry->path;
    return chosen;
}
