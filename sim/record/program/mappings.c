/* sim/record/program/mappings.c: stores through shared mappings, and msync.
 *
 * A store makes no system call. So a mapped file is compared with a copy of what the recording says
 * it holds, before each call that is traced, and the differences become writes. */
#include "sim/record/program/recorder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MANY_MAPPINGS = 64 /* Each takes a descriptor, so from here on the dead ones are looked for. */
};

/* A file that may be stored to, however many times it is mapped. */
struct sd_mapping {
    int file; /* The tracer's own. */
    struct stat status;
    SD_VEC(uint8_t) copy;
    bool is_inside;
    bool is_writable; /* Otherwise it takes an mprotect, which is not traced. */
    bool was_stored_to;
};

/* A line of /proc/PID/smaps, with its flags. */
struct area {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;
    bool is_shared; /* With a file that is open for writing. */
};

static bool next_area(FILE *list, bool with_flags, struct area *area)
{
    char *line = NULL;
    size_t room = 0;
    bool found = false;
    while (!found && list && getline(&line, &room, list) > 0) {
        char *rest;
        uint64_t start = strtoull(line, &rest, 16);
        if (sd_starts_with(line, "VmFlags:")) {
            area->is_shared = strstr(line, " sh ") != NULL;
            found = true;
        } else if (*rest == '-') {
            /* START-END RIGHTS OFFSET DEVICE INODE */
            *area = (struct area){.start = start, .end = strtoull(rest + 1, &rest, 16)};
            area->is_shared = rest[4] == 's';
            area->offset = strtoull(rest + strlen(" rw-s"), &rest, 16);
            area->inode = strtoull(rest + 1 + strcspn(rest + 1, " "), NULL, 10);
            found = !with_flags;
        }
    }
    free(line);
    return found;
}

static FILE *open_areas(pid_t thread, bool with_flags)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/%s", thread, with_flags ? "smaps" : "maps");
    return fopen(path, "re");
}

static bool is_mapped(const struct sd_tracer *tracer, const struct sd_mapping *mapping)
{
    bool found = false;
    for (size_t i = 0; i < tracer->threads.count && !found; i++) {
        FILE *list = open_areas(tracer->threads.items[i].id, false);
        for (struct area area = {0}; !found && next_area(list, false, &area);)
            found = area.is_shared && area.inode == mapping->status.st_ino;
        if (list)
            fclose(list);
    }
    return found;
}

/* Every one is on the folder's device, which /proc/PID/maps need not number as stat does. */
static struct sd_mapping *find(const struct sd_tracer *tracer, uint64_t inode)
{
    SD_EACH(mapping, tracer->mappings) {
        if ((*mapping)->status.st_ino == inode)
            return *mapping;
    }
    return NULL;
}

static struct sd_mapping *mapping_of(const struct sd_tracer *tracer, const struct stat *status)
{
    return status->st_dev == tracer->device ? find(tracer, status->st_ino) : NULL;
}

static struct sd_proc_path link_of(const struct sd_mapping *mapping)
{
    return sd_descriptor_link(getpid(), mapping->file);
}

static void resize_copy(struct sd_mapping *mapping, size_t size)
{
    size_t known = mapping->copy.count;
    SD_RESIZE(mapping->copy, size);
    if (size > known)
        memset(mapping->copy.items + known, 0, size - known);
}

/* The file's bytes, as many as the copy then has. The caller frees them. */
static uint8_t *read_file(struct sd_mapping *mapping)
{
    fstat(mapping->file, &mapping->status);
    size_t size = (size_t)SD_MIN(mapping->status.st_size, (off_t)SD_SIMULATED_BYTE_LIMIT);
    uint8_t *bytes = sd_alloc(size + 1);
    ssize_t length = pread(mapping->file, bytes, size, 0);
    resize_copy(mapping, (size_t)SD_MAX(length, 0));
    return bytes;
}

static bool page_differs(const struct sd_mapping *mapping, const uint8_t *bytes, size_t start)
{
    return start < mapping->copy.count &&
           memcmp(bytes + start, mapping->copy.items + start,
                  SD_MIN(mapping->copy.count - start, (size_t)SD_PAGE)) != 0;
}

static void add_stores(struct sd_tracer *tracer, struct sd_mapping *mapping, const uint8_t *bytes,
                       struct sd_byte_range range)
{
    while (bytes[range.start] == mapping->copy.items[range.start])
        range.start++;
    while (bytes[range.end - 1] == mapping->copy.items[range.end - 1])
        range.end--;
    uint64_t size = range.end - range.start;
    const char *descriptor = mapping->is_inside
                                 ? sd_tracer_descriptor(tracer, link_of(mapping), &mapping->status)
                                 : NULL;
    uint8_t *data = descriptor ? sd_tracer_room(tracer, size) : NULL;
    if (data)
        sd_tracer_write(tracer, &mapping->status,
                        (struct sd_call){.descriptor = descriptor,
                                         .offset = range.start,
                                         .length = size,
                                         .data = memcpy(data, bytes + range.start, size)});
    sd_unsynced_add(tracer, &mapping->status, range);
    memcpy(mapping->copy.items + range.start, bytes + range.start, size);
}

static const char *describe(struct sd_tracer *tracer, const char *path)
{
    return sd_arena_format(tracer->arena, "%s is written through a shared mapping",
                           sd_quoted(tracer->arena, path));
}

static void note_first_store(struct sd_tracer *tracer, struct sd_mapping *mapping)
{
    const char *path = sd_tracer_find(tracer, link_of(mapping), &mapping->status);
    mapping->was_stored_to = tracer->program->merges_stores = true;
    if (path && mapping->is_writable)
        SD_PUSH(
            *tracer->hidden,
            sd_arena_format(
                tracer->arena,
                "stores to the mapping of %s are recorded at the next system call, and not in their order",
                sd_quoted(tracer->arena, path)));
    else if (path)
        sd_tracer_doubt(tracer, describe(tracer, path));
}

static void compare(struct sd_tracer *tracer, struct sd_mapping *mapping)
{
    uint8_t *bytes = read_file(mapping);
    const char *source = tracer->source;
    tracer->source = "stores to a mapping";
    for (size_t start = 0, end; start < mapping->copy.count; start = end + SD_PAGE) {
        for (end = start; page_differs(mapping, bytes, end);)
            end += SD_PAGE;
        if (end == start)
            continue;
        if (mapping->is_inside && !mapping->was_stored_to)
            note_first_store(tracer, mapping);
        add_stores(tracer, mapping, bytes,
                   (struct sd_byte_range){.start = start, .end = SD_MIN(end, mapping->copy.count)});
        sd_tracer_end_source(tracer);
    }
    tracer->source = source;
    free(bytes);
}

/* If no store was ever seen, the reason to map it for writing may be a change that was undone. */
static void drop(struct sd_tracer *tracer, struct sd_mapping *mapping)
{
    compare(tracer, mapping);
    const char *path = mapping->is_inside && mapping->is_writable && !mapping->was_stored_to
                           ? sd_tracer_find(tracer, link_of(mapping), &mapping->status)
                           : NULL;
    if (path) {
        SD_PUSH(tracer->mapped, path);
        SD_PUSH(*tracer->hidden, describe(tracer, path));
    }
    close(mapping->file);
    sd_releases_ignore(tracer);
    free(mapping->copy.items);
    free(mapping);
}

void sd_mappings_prune(struct sd_tracer *tracer)
{
    bool is_thorough = tracer->mappings.count >= MANY_MAPPINGS || tracer->threads.count == 0;
    for (size_t i = tracer->mappings.count; i-- > 0;) {
        struct sd_mapping *mapping = tracer->mappings.items[i];
        if ((!mapping->is_inside && !is_thorough) || is_mapped(tracer, mapping))
            continue;
        tracer->mappings.items[i] = tracer->mappings.items[--tracer->mappings.count];
        drop(tracer, mapping);
    }
}

bool sd_mappings_hold(const struct sd_tracer *tracer, const struct sd_open_file *file)
{
    return file->device == tracer->device && find(tracer, file->inode);
}

void sd_mappings_catch_up(struct sd_tracer *tracer)
{
    SD_EACH(mapping, tracer->mappings) {
        if ((*mapping)->is_inside && (*mapping)->is_writable)
            compare(tracer, *mapping);
    }
}

void sd_mappings_compare(struct sd_tracer *tracer, const struct stat *status)
{
    SD_EACH(each, tracer->mappings) {
        struct sd_mapping *mapping = *each;
        if (!mapping->is_inside && (!status || mapping == mapping_of(tracer, status)))
            compare(tracer, mapping);
    }
}

void sd_mappings_arrive(struct sd_tracer *tracer, const struct stat *status)
{
    struct sd_mapping *mapping = mapping_of(tracer, status);
    if (!mapping)
        return;
    /* The copy that is moved in holds whatever was stored so far. */
    mapping->is_inside = false;
    compare(tracer, mapping);
    mapping->is_inside = mapping->was_stored_to = true;
    tracer->program->merges_stores = tracer->program->merges_stores || mapping->is_writable;
}

void sd_mappings_note_write(struct sd_tracer *tracer, const struct stat *status,
                            const struct sd_call *write)
{
    struct sd_mapping *mapping = mapping_of(tracer, status);
    if (!mapping || write->offset + write->length > SD_SIMULATED_BYTE_LIMIT)
        return;
    resize_copy(mapping, SD_MAX(mapping->copy.count, write->offset + write->length));
    memcpy(mapping->copy.items + write->offset, write->data, write->length);
}

void sd_mappings_note_size(struct sd_tracer *tracer, const struct stat *status, uint64_t size)
{
    struct sd_mapping *mapping = mapping_of(tracer, status);
    if (mapping)
        resize_copy(mapping, SD_MIN(mapping->copy.count, size));
}

static bool enter_map(struct sd_tracer *tracer, struct sd_syscall *call)
{
    if (!sd_look_at_file(call) || !S_ISREG(call->status.st_mode) ||
        (sd_describe(call).flags & O_ACCMODE) != O_RDWR)
        return false;
    const char *path = sd_tracer_find(tracer, sd_link_of(call), &call->status);
    if (path &&
        (call->status.st_dev != tracer->device || call->status.st_size > SD_SIMULATED_BYTE_LIMIT))
        sd_tracer_doubt(tracer, describe(tracer, path));
    return call->status.st_dev == tracer->device && call->status.st_size <= SD_SIMULATED_BYTE_LIMIT;
}

static struct sd_mapping *add_mapping(struct sd_tracer *tracer, const struct sd_syscall *call)
{
    if (tracer->mappings.count >= MANY_MAPPINGS)
        sd_mappings_prune(tracer);
    int file = open(sd_link_of(call).text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    struct sd_mapping *mapping = sd_alloc(sizeof *mapping);
    mapping->file = file;
    mapping->is_inside = sd_tracer_descriptor(tracer, sd_link_of(call), &call->status) != NULL;
    uint8_t *bytes = read_file(mapping);
    if (mapping->copy.count > 0)
        memcpy(mapping->copy.items, bytes, mapping->copy.count);
    free(bytes);
    SD_PUSH(tracer->mappings, mapping);
    return mapping;
}

static void leave_map(struct sd_tracer *tracer, struct sd_syscall *call)
{
    struct sd_mapping *mapping = mapping_of(tracer, &call->status);
    if (mapping && !mapping->is_writable)
        compare(tracer, mapping);
    if (!mapping)
        mapping = add_mapping(tracer, call);
    if (mapping)
        mapping->is_writable = mapping->is_writable || call->arguments[2] & PROT_WRITE;
    else
        sd_tracer_doubt(tracer, "a file that cannot be read back is mapped for writing");
}

static bool enter_msync(struct sd_tracer *tracer, struct sd_syscall *call)
{
    if (!(call->arguments[2] & MS_SYNC) || tracer->mappings.count == 0)
        return false;
    sd_mappings_compare(tracer, NULL);
    return true;
}

/* It is an fdatasync of the pages in its range, however they were written. */
static void leave_msync(struct sd_tracer *tracer, struct sd_syscall *call)
{
    uint64_t start = call->arguments[0];
    uint64_t end = start + sd_page_count(call->arguments[1]) * SD_PAGE;
    FILE *list = open_areas(call->thread, true);
    for (struct area area = {0}; next_area(list, true, &area) && area.start < end;) {
        const struct sd_mapping *mapping = find(tracer, area.inode);
        uint64_t first = SD_MAX(start, area.start);
        uint64_t last = SD_MIN(end, area.end);
        if (!mapping || !area.is_shared || first >= last)
            continue;
        uint64_t offset = area.offset + (first - area.start);
        sd_tracer_sync(tracer, link_of(mapping), &mapping->status,
                       (struct sd_call){.op = SD_FDATASYNC, .flags = SD_RANGED},
                       (struct sd_byte_range){.start = offset, .end = offset + (last - first)});
    }
    if (list)
        fclose(list);
}

const struct sd_decoder sd_mapping_decoders[] = {
    {SD_SYSCALL(mmap), enter_map, leave_map, .file = 5},
    {SD_SYSCALL(msync), enter_msync, leave_msync, .file = 0},
    {0},
};
