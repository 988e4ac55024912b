/* oracle/walk.c: reads the port's whole tree, and checks that listing and lookup agree. */
#include "oracle/oracle.h"

#include "base/junk.h"
#include "oracle/exposed.h"
#include "oracle/odd_reads.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    CHUNK = 16 * SD_PAGE
};

struct walk {
    const struct sd_port *port;
    const bool *counts_links;
    bool reads_oddly;
    bool spares_open_files;
    const struct sd_reference *reference;
    struct sd_arena *arena;
    SD_VEC(struct sd_entry) entries;
    struct sd_words names;
    struct sd_problem problem;
};

#define FAIL(walk, ...)                                                                            \
    ((walk)->problem = sd_problem((walk)->arena, SD_UNREADABLE, __VA_ARGS__), false)

/* Or else a name of junk would crowd out what is wrong with it. */
static const char *brief(const struct walk *walk, const char *name)
{
    return sd_without_runs(sd_quoted(walk->arena, name), walk->arena);
}

static bool succeeds(struct walk *walk, const char *call, const char *path, int64_t result)
{
    return result == 0 || FAIL(walk, "walk-fails", "%s %s fails with %s", call, brief(walk, path),
                               sd_result_text(walk->arena, result));
}

/* Shares the page of an allowed tree where it can, which saves memory and later comparisons. */
static struct sd_page keep_page(struct walk *walk, const char *path, uint64_t start,
                                size_t position, size_t size)
{
    static const uint8_t zeros[SD_PAGE];
    const uint8_t *bytes = sd_drive_bytes(position, size);
    if (!bytes) {
        sd_atom *atoms = sd_arena_take(walk->arena, size * sizeof *atoms);
        sd_drive_atoms(position, atoms, size);
        return (struct sd_page){.atoms = atoms};
    }
    if (memcmp(bytes, zeros, size) == 0)
        return (struct sd_page){0};
    for (size_t i = walk->reference->during.count; i-- > 0;) {
        const struct sd_entry *known = sd_view_find(&walk->reference->during.items[i].view, path);
        if (!known || known->content.size < start + size)
            continue;
        const struct sd_page *page = &known->content.pages[start / SD_PAGE];
        if (page->bytes && memcmp(page->bytes, bytes, size) == 0)
            return *page;
    }
    return (struct sd_page){.bytes = sd_arena_copy(walk->arena, bytes, size)};
}

static bool keep_chunk(struct walk *walk, const struct sd_entry *entry, struct sd_page *pages,
                       uint64_t offset, int64_t result)
{
    size_t size = (size_t)SD_MIN(entry->content.size - offset, (uint64_t)CHUNK);
    if (result < 0)
        return succeeds(walk, "read", entry->path, result);
    if ((uint64_t)result != size)
        return FAIL(walk, "short-read", "%s has size %" PRIu64 ", but reading it ends at %" PRIu64,
                    brief(walk, entry->path), entry->content.size, offset + (uint64_t)result);
    for (size_t done = 0; done < size; done += SD_PAGE)
        pages[(offset + done) / SD_PAGE] =
            keep_page(walk, entry->path, offset + done, done, SD_MIN(size - done, (size_t)SD_PAGE));
    return true;
}

static bool read_content(struct walk *walk, struct sd_entry *entry)
{
    uint64_t size = entry->content.size;
    bool symlink = entry->attributes.type == SUNDEW_SYMLINK;
    if (size > (symlink ? SD_PATH_LIMIT : 2 * SD_FILE_SIZE_LIMIT))
        return FAIL(walk, "huge-size", "%s claims a size of %" PRIu64, brief(walk, entry->path),
                    size);
    struct sd_page *pages = SD_NEW(walk->arena, struct sd_page, sd_page_count(size));
    entry->content.pages = pages;
    if (symlink)
        return !walk->port->calls.readlink ||
               keep_chunk(walk, entry, pages, 0, sd_drive_readlink(walk->port, entry->path));

    sundew_handle file;
    struct sd_call step = {.op = SD_OPEN, .path = entry->path};
    if (!succeeds(walk, "open", entry->path, sd_drive_step(walk->port, &step, &file)))
        return false;
    struct sd_odd_reads odd_reads;
    odd_reads.count = 0;
    if (walk->reads_oddly && walk->port->calls.read)
        sd_read_oddly(walk->port, file, size, &odd_reads);
    for (uint64_t offset = 0; walk->port->calls.read && offset <= size; offset += CHUNK) {
        step = (struct sd_call){.op = SD_READ, .offset = offset};
        step.length = SD_MIN(size + 1 - offset, (uint64_t)CHUNK);
        if (!keep_chunk(walk, entry, pages, offset, sd_drive_step(walk->port, &step, &file)))
            return false;
    }
    if (odd_reads.count > 0)
        walk->problem = sd_check_odd_reads(&odd_reads, entry, walk->arena);
    step.op = SD_CLOSE;
    return !walk->problem.kind &&
           succeeds(walk, "close", entry->path, sd_drive_step(walk->port, &step, &file));
}

static bool add_xattr(struct walk *walk, struct sd_entry *entry, sundew_handle file,
                      const char *name)
{
    struct sd_xattr xattr = {.name = name};
    if (sd_xattr_find(entry->xattrs, name))
        return FAIL(walk, "xattr-listed-twice", "%s lists the attribute %s twice",
                    brief(walk, entry->path), brief(walk, name));
    int64_t size = sd_drive_get_xattr(walk->port, file, name, &xattr.value);
    if (size < 0 || size > SD_XATTR_SIZE_LIMIT)
        return FAIL(walk, "xattr-listed-but-absent",
                    "%s lists the attribute %s, but get_xattr returns %s", brief(walk, entry->path),
                    brief(walk, name), sd_result_text(walk->arena, size));
    xattr.size = (size_t)size;
    entry->xattrs = sd_xattrs_with(entry->xattrs, xattr, walk->arena);
    return true;
}

/* A name outside the modelled ones is passed over only if it is in a namespace of Linux's, so junk
 * shows as an attribute that should not be there. */
static bool is_ports_own(const char *name)
{
    return sd_starts_with(name, "security.") || sd_starts_with(name, "system.") ||
           sd_starts_with(name, "trusted.");
}

static bool read_xattrs(struct walk *walk, struct sd_entry *entry)
{
    const struct sundew_port *calls = &walk->port->calls;
    if (!calls->list_xattrs || !calls->get_xattr || entry->attributes.type == SUNDEW_SYMLINK)
        return true;
    sundew_handle file;
    struct sd_call step = {.op = SD_OPEN, .path = entry->path};
    if (!succeeds(walk, "open", entry->path, sd_drive_step(walk->port, &step, &file)))
        return false;
    struct sd_words names = {0};
    bool is_sound = succeeds(walk, "list_xattrs", entry->path,
                             sd_drive_list_xattrs(walk->port, file, walk->arena, &names));
    for (size_t i = 0; is_sound && i < names.count; i++)
        is_sound = is_ports_own(names.items[i]) || add_xattr(walk, entry, file, names.items[i]);
    free(names.items);
    step.op = SD_CLOSE;
    return is_sound &&
           succeeds(walk, "close", entry->path, sd_drive_step(walk->port, &step, &file));
}

static bool add_entry(struct walk *walk, const char *path)
{
    struct sundew_stat stat;
    int64_t result = sd_drive_stat(walk->port, path, &stat);
    if (result != 0)
        return FAIL(walk, "listed-but-absent", "%s is listed, but stat fails with %s",
                    brief(walk, path), sd_result_text(walk->arena, result));
    bool directory = stat.type == SUNDEW_DIRECTORY;
    if (!directory && stat.type != SUNDEW_FILE && stat.type != SUNDEW_SYMLINK)
        return FAIL(walk, "impossible-type", "%s has the impossible type %u", brief(walk, path),
                    stat.type);
    if (!directory && path[1] == '\0')
        return FAIL(walk, "impossible-type", "the root is not a directory");
    if (stat.links == 0 && walk->counts_links[stat.type])
        return FAIL(walk, "listed-but-unlinked", "%s is listed, but its link count is 0",
                    brief(walk, path));
    for (size_t i = 0; directory && stat.inode && i < walk->entries.count; i++) {
        if (walk->entries.items[i].inode == stat.inode)
            return FAIL(walk, "linked-directory", "%s and %s are the same directory",
                        brief(walk, walk->entries.items[i].path), brief(walk, path));
    }
    struct sd_entry entry = {
        .path = path,
        .inode = stat.inode,
        .attributes = {stat.type, stat.links, stat.mode, stat.mtime, stat.ctime},
        .content.size = directory ? 0 : stat.size};
    if (!directory && walk->spares_open_files && sd_is_open_for_writing(walk->reference, path))
        entry.content.size = 0;
    else if ((!directory && !read_content(walk, &entry)) || !read_xattrs(walk, &entry))
        return false;
    SD_PUSH(walk->entries, entry);
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool list(struct walk *walk, const char *directory)
{
    struct sd_words *names = &walk->names;
    names->count = 0;
    if (!succeeds(walk, "readdir", directory,
                  sd_drive_readdir(walk->port, directory, walk->arena, names)))
        return false;
    if (names->count > 1)
        qsort(names->items, names->count, sizeof *names->items, compare_names);
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        const char *path = sd_path_join(walk->arena, directory, name);
        if (*name == '\0' || strchr(name, '/'))
            return FAIL(walk, "bad-name",
                        "%s lists a name that is empty, or holds a slash or a NUL",
                        brief(walk, directory));
        if (i > 0 && strcmp(name, names->items[i - 1]) == 0)
            return FAIL(walk, "listed-twice", "%s is listed twice", brief(walk, path));
        if (strlen(path) > SD_PATH_LIMIT || walk->entries.count > SD_LISTING_LIMIT)
            return FAIL(walk, "endless-tree", "the tree has no end");
        if (!add_entry(walk, path))
            return false;
    }
    return true;
}

static bool check_absent(struct walk *walk, const struct sd_view *view, const char *path)
{
    if (sd_view_find(view, path))
        return true;
    size_t length = (size_t)(strrchr(path, '/') - path);
    const struct sd_entry *parent =
        sd_view_find(view, sd_arena_substring(walk->arena, path, SD_MAX(length, 1)));
    if (!parent || parent->attributes.type != SUNDEW_DIRECTORY)
        return true;
    struct sundew_stat stat;
    int64_t result = sd_drive_stat(walk->port, path, &stat);
    return result == -ENOENT || FAIL(walk, "unlisted", "%s is not listed, but stat returns %s",
                                     brief(walk, path), sd_result_text(walk->arena, result));
}

struct sd_problem sd_oracle_walk(const struct sd_oracle *oracle,
                                 const struct sd_reference *reference, struct sd_arena *arena,
                                 struct sd_view *view)
{
    struct walk walk = {.port = oracle->port,
                        .counts_links = oracle->counts_links,
                        .reads_oddly = oracle->reads_oddly,
                        .spares_open_files = oracle->spares_open_files,
                        .reference = reference,
                        .arena = arena};
    bool sound = add_entry(&walk, "/");
    for (size_t i = 0; sound && i < walk.entries.count; i++) {
        if (walk.entries.items[i].attributes.type == SUNDEW_DIRECTORY)
            sound = list(&walk, walk.entries.items[i].path);
    }
    *view = (struct sd_view){SD_KEEP(arena, walk.entries), walk.entries.count};
    sd_view_finish(view);
    struct sd_words paths = sd_reference_paths(reference, oracle->looks_up_all, arena);
    for (size_t i = 0; sound && i < paths.count; i++)
        sound = check_absent(&walk, view, paths.items[i]);
    free(walk.entries.items);
    free(walk.names.items);
    return walk.problem;
}
