/* oracle/probe.c: uses a recovered tree. Each file is extended and appended to, each directory gets
 * a new file, everything is read back and deleted, and all the space must return. */
#include "oracle/oracle.h"

#include "base/plural.h"
#include "oracle/carried.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    APPENDED = 24,
    CHUNK = 16 * SD_PAGE
};

/* What the probe has made of one entry. */
struct target {
    const struct sd_entry *entry;
    bool deleted;
    struct sd_call append; /* Zeros lie between the old end and this write. */
    const char *created;
};

struct probe {
    const struct sd_port *port;
    const struct sd_reference *reference;
    const struct sd_view *view;
    struct target *targets;
    struct sd_arena *arena;
    struct sd_problem problem;
    bool leaves_names; /* The port cannot delete some. */
    bool allows_stale_data;
    bool allows_leaks;
};

#define FAIL(probe, kind, ...)                                                                     \
    ((probe)->problem = sd_problem((probe)->arena, (kind), __VA_ARGS__), false)

static bool expect(struct probe *probe, const char *path, struct sd_call step, sundew_handle *file,
                   uint64_t expected)
{
    int64_t result = sd_drive_step(probe->port, &step, file);
    if (result == (int64_t)expected)
        return true;
    const char *call = step.flags & SUNDEW_O_CREAT ? "creat" : sd_op_name(step.op);
    probe->problem = sd_problem(
        probe->arena, SD_UNUSABLE, "probe-fails", "the usability probe's %s %s returns %s", call,
        sd_quoted(probe->arena, path), sd_result_text(probe->arena, result));
    if (probe->problem.kind == SD_UNUSABLE)
        sd_problem_name_call(&probe->problem, step.op);
    probe->problem.lacks_space = result == -ENOSPC || (step.op == SD_WRITE && result > 0);
    return false;
}

static bool open_file(struct probe *probe, const char *path, unsigned flags, sundew_handle *file)
{
    sd_run.stamp++;
    return expect(probe, path, (struct sd_call){.op = SD_OPEN, .path = path, .flags = flags}, file,
                  0);
}

static bool close_file(struct probe *probe, const char *path, sundew_handle file)
{
    return expect(probe, path, (struct sd_call){.op = SD_CLOSE}, &file, 0);
}

static bool remove_name(struct probe *probe, const char *path, enum sd_op op)
{
    sd_run.stamp++;
    return expect(probe, path, (struct sd_call){.op = op, .path = path}, NULL, 0);
}

static bool is_live_file(const struct probe *probe, size_t i)
{
    const struct sd_entry *entry = probe->targets[i].entry;
    return entry->attributes.type == SUNDEW_FILE && entry->first_link == i &&
           !probe->targets[i].deleted;
}

static size_t count_data_pages(const struct sd_content *content)
{
    size_t count = 0;
    for (size_t i = 0; i < sd_page_count(content->size); i++)
        count += content->pages[i].bytes || content->pages[i].atoms;
    return count;
}

/* By data and not by size, since deleting a sparse file frees little. */
static bool delete_largest_file(struct probe *probe)
{
    size_t largest = 0;
    size_t most = 0;
    for (size_t i = 0; i < probe->view->count; i++) {
        size_t pages = count_data_pages(&probe->view->items[i].content);
        largest = pages > most ? i : largest;
        most = SD_MAX(most, pages);
    }
    for (size_t i = largest; largest > 0 && i < probe->view->count; i++) {
        probe->targets[i].deleted = probe->view->items[i].first_link == largest;
        if (probe->targets[i].deleted && !remove_name(probe, probe->view->items[i].path, SD_UNLINK))
            return false;
    }
    return true;
}

/* Grows the file to `end`, so that stale bytes would show, and appends to it. */
static bool extend(struct probe *probe, struct target *target, uint64_t end)
{
    const struct sundew_port *calls = &probe->port->calls;
    const char *path = target->entry->path;
    uint64_t size = target->entry->content.size;
    uint64_t limit = SD_MAX(probe->reference->tree.limits.size_max, size);
    uint64_t length = calls->write ? SD_MIN(limit - size, (uint64_t)APPENDED) : 0;
    end = calls->write || calls->truncate ? SD_MIN(end, limit - length) : size;
    sundew_handle file;
    if (!open_file(probe, path, SUNDEW_O_WRITE, &file))
        return false;
    target->append =
        (struct sd_call){.op = SD_WRITE, .offset = end, .length = length, .stamp = sd_run.stamp};
    return (!calls->truncate || end == size ||
            expect(probe, path, (struct sd_call){.op = SD_TRUNCATE, .length = end}, &file, 0)) &&
           (length == 0 || expect(probe, path, target->append, &file, length)) &&
           close_file(probe, path, file);
}

static bool create_in(struct probe *probe, struct target *directory)
{
    char name[] = "~";
    do
        directory->created = sd_path_join(probe->arena, directory->entry->path, name);
    while (sd_view_find(probe->view, directory->created) && --name[0] > '0');
    sundew_handle file;
    return open_file(probe, directory->created, SUNDEW_O_WRITE | SUNDEW_O_CREAT | SUNDEW_O_EXCL,
                     &file) &&
           close_file(probe, directory->created, file);
}

static bool fail_on_stale_byte(struct probe *probe, const struct target *target, uint8_t value,
                               uint64_t offset)
{
    probe->problem = sd_problem(probe->arena, SD_STALE_DATA, "stale-byte",
                                "extending %s exposes a stale byte, 0x%02x at %" PRIu64,
                                sd_quoted(probe->arena, target->entry->path), value, offset);
    if (probe->problem.kind == SD_STALE_DATA &&
        offset / SD_PAGE < sd_page_count(target->entry->content.size))
        probe->problem.detail = "last-block";
    return false;
}

/* The range lies within one page, and within one of the file's three parts. */
static bool verify_range(struct probe *probe, const struct target *target, uint64_t offset,
                         size_t position, size_t size)
{
    static const uint8_t zeros[SD_PAGE];
    uint8_t appended[APPENDED];
    const struct sd_content *old = &target->entry->content;
    struct sd_page expected = {0};
    if (offset < old->size) {
        expected = old->pages[offset / SD_PAGE];
    } else if (offset >= target->append.offset) {
        sd_call_data(&target->append, offset, appended, size);
        expected.bytes = appended;
    }
    expected.bytes = expected.bytes ? expected.bytes : zeros;
    const uint8_t *bytes = sd_drive_bytes(position, size);
    if (bytes && !expected.atoms && memcmp(bytes, expected.bytes, size) == 0)
        return true;

    sd_atom found[SD_PAGE];
    sd_drive_atoms(position, found, size);
    for (size_t i = 0; i < size; i++) {
        sd_atom wanted = expected.atoms ? expected.atoms[i] : expected.bytes[i];
        if (found[i] == wanted)
            continue;
        uint8_t value = sd_decide_atom(found[i]);
        if (value == sd_decide_atom(wanted))
            continue;
        const char *path = sd_quoted(probe->arena, target->entry->path);
        bool is_stale = offset >= old->size && offset < target->append.offset;
        if (is_stale && probe->allows_stale_data)
            return true;
        if (is_stale)
            return fail_on_stale_byte(probe, target, value, offset + i);
        return FAIL(probe, SD_UNUSABLE, "corrupted-byte",
                    "later writes corrupt byte %" PRIu64 " of %s", offset + i, path);
    }
    return true;
}

static bool verify(struct probe *probe, const struct target *target)
{
    const char *path = target->entry->path;
    const uint64_t ends[] = {target->entry->content.size, target->append.offset,
                             target->append.offset + target->append.length};
    sundew_handle file;
    if (!open_file(probe, path, 0, &file))
        return false;
    for (uint64_t start = 0; start < ends[2]; start += CHUNK) {
        struct sd_call read = {
            .op = SD_READ, .offset = start, .length = SD_MIN(ends[2] - start, (uint64_t)CHUNK)};
        if (!expect(probe, path, read, &file, read.length))
            return false;
        for (size_t done = 0, size; done < read.length; done += size) {
            uint64_t offset = start + done;
            const uint64_t *end = ends;
            while (*end <= offset)
                end++;
            size = sd_until_boundary(offset, *end - offset, SD_PAGE);
            if (!verify_range(probe, target, offset, done, size))
                return false;
        }
    }
    return close_file(probe, path, file);
}

static bool verify_symlink(struct probe *probe, const struct target *target)
{
    size_t size = target->entry->content.size;
    int64_t result = sd_drive_readlink(probe->port, target->entry->path);
    if (result != (int64_t)size)
        return FAIL(probe, SD_UNUSABLE, "corrupted-symlink", "later writes corrupt the symlink %s",
                    sd_quoted(probe->arena, target->entry->path));
    return size == 0 || verify_range(probe, target, 0, 0, size);
}

static size_t count_files(const struct probe *probe)
{
    size_t files = 0;
    for (size_t i = 1; i < probe->view->count; i++)
        files += probe->view->items[i].first_link == i && !probe->targets[i].deleted;
    return files;
}

/* `files` is how many exist. */
static bool grow(struct probe *probe, size_t i, size_t *files)
{
    struct target *target = &probe->targets[i];
    uint32_t file_max = probe->port->config.file_max;
    if (is_live_file(probe, i))
        return extend(probe, target, sd_probe_end(probe->reference, target->entry->content.size));
    return target->entry->attributes.type != SUNDEW_DIRECTORY ||
           (file_max && (*files)++ >= file_max) || create_in(probe, target);
}

static bool read_file_back(struct probe *probe, size_t i)
{
    return !probe->port->calls.read || !is_live_file(probe, i) || verify(probe, &probe->targets[i]);
}

static bool read_symlink_back(struct probe *probe, size_t i)
{
    const struct target *target = &probe->targets[i];
    return !probe->port->calls.readlink || target->entry->attributes.type != SUNDEW_SYMLINK ||
           target->deleted || verify_symlink(probe, target);
}

static bool use(struct probe *probe)
{
    size_t count = probe->view->count;
    size_t files = count_files(probe);
    bool is_sound = true;
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = grow(probe, i, &files);
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = read_file_back(probe, i);
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = read_symlink_back(probe, i);
    return is_sound;
}

static bool check_empty(struct probe *probe, uint64_t capacity)
{
    struct sd_words names = {0};
    int64_t result = sd_drive_readdir(probe->port, "/", probe->arena, &names);
    free(names.items);
    if (result != 0 || names.count > 0)
        return FAIL(probe, SD_UNUSABLE, "root-not-empty",
                    "the root is not empty once everything is deleted");
    struct sundew_space space;
    if (!probe->port->calls.space)
        return true;
    if ((result = sd_drive_space(probe->port, &space)) != 0)
        return FAIL(probe, SD_UNUSABLE, "space-fails", "space fails with %s",
                    sd_result_text(probe->arena, result));
    uint64_t total = space.free + space.retained;
    if (total < capacity && probe->allows_leaks)
        return true;
    if (total < capacity)
        return FAIL(probe, SD_LEAK, "space-leaks",
                    "%" PRIu64 " %s in use once everything is deleted", capacity - total,
                    sd_agree(capacity - total, "byte stays", "bytes stay"));
    return total == capacity ||
           FAIL(probe, SD_LEAK, "space-counted-twice", "%" PRIu64 " %s counted as free twice",
                total - capacity, sd_agree(total - capacity, "byte is", "bytes are"));
}

static bool delete_entry(struct probe *probe, size_t i)
{
    const struct target *target = &probe->targets[i];
    enum sd_op op = sd_removal_of(target->entry);
    bool can_unlink = probe->port->calls.unlink;
    if (target->created && can_unlink && !remove_name(probe, target->created, SD_UNLINK))
        return false;
    if (i == 0 || target->deleted)
        return true;
    if (can_unlink && sd_port_supports(probe->port, op))
        return remove_name(probe, target->entry->path, op);
    probe->leaves_names = true;
    return true;
}

static bool delete_all(struct probe *probe)
{
    for (size_t i = probe->view->count; i-- > 0;) {
        if (!delete_entry(probe, i))
            return false;
    }
    return true;
}

/* The entries after it are gone, and those before it are read back later. */
static bool use_if_room(struct probe *probe, size_t i, size_t files)
{
    struct target *target = &probe->targets[i];
    struct sd_mark mark = sd_memory_mark();
    if (grow(probe, i, &files) && read_file_back(probe, i) && read_symlink_back(probe, i) &&
        delete_entry(probe, i))
        return true;
    if (!probe->problem.lacks_space)
        return false;
    sd_memory_rollback(&mark);
    probe->problem = (struct sd_problem){0};
    target->created = NULL;
    target->append = (struct sd_call){.offset = target->entry->content.size};
    return read_file_back(probe, i) && delete_entry(probe, i);
}

static bool use_each_if_room(struct probe *probe)
{
    size_t files = count_files(probe);
    for (size_t i = probe->view->count; i-- > 0;) {
        if (!use_if_room(probe, i, files))
            return false;
        if (i > 0 && probe->view->items[i].first_link == i && !probe->targets[i].deleted &&
            !probe->leaves_names)
            files--;
    }
    return true;
}

/* However small the device is, a new file system has room for this. */
static bool store_a_file(struct probe *probe)
{
    struct target root = {.entry = probe->view->items};
    if (!create_in(probe, &root))
        return false;
    struct target file = {.entry = &(struct sd_entry){.path = root.created}};
    return extend(probe, &file, 0) && (!probe->port->calls.read || verify(probe, &file)) &&
           remove_name(probe, root.created, SD_UNLINK);
}

static bool use_when_empty(struct probe *probe, const struct sd_oracle *oracle)
{
    struct sd_mark mark = sd_memory_mark();
    if (store_a_file(probe))
        return true;
    if (!probe->problem.lacks_space)
        return false;
    sd_memory_rollback(&mark);
    if (!sd_oracle_retains_its_room(oracle, probe->reference, probe->view))
        return false;
    probe->problem = (struct sd_problem){0};
    return true;
}

static bool begin(struct probe *probe, const struct sd_oracle *oracle,
                  const struct sd_reference *reference, const struct sd_view *view,
                  struct sd_arena *arena)
{
    *probe = (struct probe){.port = oracle->port,
                            .reference = reference,
                            .view = view,
                            .targets = SD_NEW(arena, struct target, view->count),
                            .arena = arena,
                            .allows_stale_data = oracle->contract->is_repaired,
                            .allows_leaks = sd_contract_is_weak(oracle->contract),
                            .leaves_names = !oracle->port->calls.unlink};
    for (size_t i = 0; i < view->count; i++)
        probe->targets[i].entry = &view->items[i];
    return !reference->nearly_full || delete_largest_file(probe);
}

static struct sd_problem conclude(struct probe *probe, bool is_sound, uint64_t capacity)
{
    if (is_sound && !probe->leaves_names)
        check_empty(probe, capacity);
    sd_problem_place(&probe->problem, "in the usability probe", probe->arena);
    return probe->problem;
}

struct sd_problem sd_oracle_probe(const struct sd_oracle *oracle,
                                  const struct sd_reference *reference, const struct sd_view *view,
                                  struct sd_arena *arena)
{
    struct probe probe;
    bool is_sound =
        begin(&probe, oracle, reference, view, arena) && use(&probe) && delete_all(&probe);
    return conclude(&probe, is_sound, oracle->capacity);
}

struct sd_problem sd_oracle_empty(const struct sd_oracle *oracle, const struct sd_view *view,
                                  struct sd_arena *arena)
{
    struct probe probe;
    const struct sd_reference roomy = {0};
    bool is_sound = begin(&probe, oracle, &roomy, view, arena) && delete_all(&probe);
    return conclude(&probe, is_sound, oracle->capacity);
}

bool sd_oracle_can_empty(const struct sd_oracle *oracle, const struct sd_view *view)
{
    bool can_delete = sd_port_supports(oracle->port, SD_UNLINK);
    for (size_t i = 1; can_delete && i < view->count; i++)
        can_delete = sd_port_supports(oracle->port, sd_removal_of(&view->items[i]));
    return can_delete;
}

struct sd_problem sd_oracle_probe_sparingly(const struct sd_oracle *oracle,
                                            const struct sd_reference *reference,
                                            const struct sd_view *view, struct sd_arena *arena)
{
    struct probe probe;
    bool is_sound = begin(&probe, oracle, reference, view, arena) && use_each_if_room(&probe) &&
                    (probe.leaves_names || use_when_empty(&probe, oracle));
    return conclude(&probe, is_sound, oracle->capacity);
}
