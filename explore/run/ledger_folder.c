/* explore/run/ledger_folder.c: the ledgers in an output folder, under LED6 to LED8. */
#include "explore/run/ledger.h"

#include "base/file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct heading {
    bool is_readable;
    bool is_finished;
    bool is_outdated;
    struct sd_run_identity identity;
    uint64_t batches_done;
};

static struct heading read_heading(const char *path)
{
    struct sd_ledger ledger;
    struct sd_error ignored;
    struct heading heading = {0};
    sd_ledger_init(&ledger);
    if (sd_ledger_read(&ledger, path, &ignored) == SD_OK)
        heading = (struct heading){.is_readable = true,
                                   .is_finished = ledger.is_finished,
                                   .is_outdated = ledger.search < SD_SEARCH_VERSION,
                                   .identity = ledger.identity,
                                   .batches_done = sd_ledger_batches_done(&ledger)};
    sd_ledger_free(&ledger);
    return heading;
}

const char *sd_ledger_path(const char *folder, uint64_t shard, uint64_t shard_count,
                           struct sd_arena *arena)
{
    return sd_arena_format(arena, "%s/%" PRIu64 "-of-%" PRIu64 ".ledger", folder, shard,
                           shard_count);
}

static const char *shelf_path(const char *path, struct sd_run_identity identity,
                              struct sd_arena *arena)
{
    return sd_arena_format(arena, "%s.%016" PRIx64, path, identity.tag);
}

void sd_ledgers_find(const char *folder, struct sd_arena *arena, struct sd_words *paths)
{
    struct sd_words names = {0};
    size_t first = paths->count;
    const char *whole = NULL;
    sd_list_folder(folder, ".ledger", arena, &names);
    SD_EACH(name, names) {
        const char *path = sd_arena_format(arena, "%s/%s.ledger", folder, *name);
        if (strcmp(*name, "0-of-1") == 0)
            whole = path;
        else
            SD_PUSH(*paths, path);
    }
    /* Beside its own shards, an unsharded run adds nothing. Any other must not be overlooked. */
    if (whole &&
        (paths->count == first ||
         !sd_is_same_run(read_heading(whole).identity, read_heading(paths->items[first]).identity)))
        SD_PUSH(*paths, whole);
    free(names.items);
}

const char *sd_ledger_to_resume(const char *path, struct sd_run_identity identity,
                                struct sd_arena *arena)
{
    const char *shelf = shelf_path(path, identity, arena);
    struct heading shelved = read_heading(shelf);
    struct heading latest = read_heading(path);
    if (shelved.is_readable &&
        (!sd_is_same_run(latest.identity, identity) || latest.batches_done < shelved.batches_done))
        return shelf;
    return access(path, F_OK) == 0 ? path : NULL;
}

bool sd_ledger_is_outdated(const char *path)
{
    return read_heading(path).is_outdated;
}

enum sd_status sd_ledger_shelve(const char *path, struct sd_arena *arena, const char **shelf,
                                struct sd_error *err)
{
    *shelf = NULL;
    if (!sd_ledger_may_replace(path))
        return sd_fail(err, SD_EINPUT,
                       "%s is not Sundew's, so it is not replaced; move it, or name another --out",
                       path);
    struct heading latest = read_heading(path);
    if ((latest.is_finished && !latest.is_outdated) || latest.batches_done == 0) /* LED7 */
        return SD_OK;
    *shelf = shelf_path(path, latest.identity, arena);
    if (read_heading(*shelf).batches_done >= latest.batches_done ||
        rename(path, *shelf) == 0) /* LED8 */
        return SD_OK;
    return sd_fail(err, SD_ESYSTEM,
                   "%s holds results that would be lost, and cannot be moved aside: %s", path,
                   strerror(errno));
}

void sd_ledger_clear_shelf(const char *path, struct sd_arena *arena)
{
    struct heading latest = read_heading(path);
    const char *shelf = shelf_path(path, latest.identity, arena);
    struct heading shelved = read_heading(shelf);
    if (latest.is_readable && shelved.is_readable && shelved.batches_done <= latest.batches_done)
        unlink(shelf);
}
