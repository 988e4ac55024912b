/* sim/record/program/mappings.c: stores through shared mappings, and msync.
 *
 * A store makes no system call. So a mapped file is compared with a copy of what the recording says
 * it holds, before each call that is traced, and the differences become writes. */
#include "sim/record/program/originals.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MANY_MAPPINGS = 64, /* Each takes a descriptor, so from here on the dead ones are looked for. */
    OUTSIDE_LIMIT = 16 << 20 /* A larger file elsewhere is not followed. */
};

/* A file that may be stored to, however many times it is mapped. */
struct sd_mapping {
    int file; /* The tracer's own. */
    struct stat status;
    uint8_t *copy; /* Anonymous memory, so that a hole costs nothing. Zero from `size` on. */
    size_t size;
    size_t room;
    bool is_inside;
    bool is_writable; /* Or was once. Only then has it a copy. */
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
    size_t kept = sd_page_count(size) * SD_PAGE;
    if (size < mapping->size) {
        memset(mapping->copy + size, 0, kept - size);
        madvise(mapping->copy + kept, mapping->room - kept, MADV_DONTNEED);
    }
    if (size > mapping->room) {
        void *copy = mapping->copy ? mremap(mapping->copy, mapping->room, 2 * kept, MREMAP_MAYMOVE)
                                   : mmap(NULL, 2 * kept, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (copy == MAP_FAILED)
            return;
        mapping->copy = copy;
        mapping->room = 2 * kept;
    }
    mapping->size = size;
}

/* Brings the copy's size up to date. */
static void measure(struct sd_tracer *tracer, struct sd_mapping *mapping)
{
    fstat(mapping->file, &mapping->status);
    size_t size = (size_t)mapping->status.st_size;
    if (size <= SD_FOLDER_BYTE_LIMIT)
        resize_copy(mapping, size);
    if (size != mapping->size)
        sd_tracer_exceed(tracer, sd_tracer_find(tracer, link_of(mapping), &mapping->status),
                         "a mapped file may reach %d GiB, if there is the address space",
                         (int)(SD_FOLDER_BYTE_LIMIT >> 30));
}

/* Moves the range on to the next piece of the file's data, of at most a chunk. A page that has been
 * stored to is no hole. */
static bool next_data(const struct sd_mapping *mapping, struct sd_byte_range *range,
                      uint64_t *extent_end)
{
    off_t start = (off_t)range->end;
    if (range->end >= *extent_end) {
        start = range->end < mapping->size ? lseek(mapping->file, start, SEEK_DATA) : -1;
        off_t end = start < 0 ? -1 : lseek(mapping->file, start, SEEK_HOLE);
        if (end < 0)
            return false;
        *extent_end = SD_MIN((uint64_t)end, mapping->size);
    }
    *range =
        (struct sd_byte_range){(uint64_t)start, SD_MIN((uint64_t)start + SD_CHUNK, *extent_end)};
    return range->start < range->end;
}

/* `bytes` are those that the file now has in the range. */
static void add_stores(struct sd_tracer *tracer, struct sd_mapping *mapping, const uint8_t *bytes,
                       struct sd_byte_range range)
{
    for (; *bytes == mapping->copy[range.start]; bytes++)
        range.start++;
    while (bytes[range.end - range.start - 1] == mapping->copy[range.end - 1])
        range.end--;
    struct sd_call write = {.offset = range.start, .length = range.end - range.start};
    if (mapping->is_inside)
        write.descriptor = sd_tracer_descriptor(tracer, link_of(mapping), &mapping->status);
    uint8_t *data = write.descriptor ? sd_tracer_room(tracer, &write) : NULL;
    if (data) {
        write.data = memcpy(data, bytes, write.length);
        sd_tracer_write(tracer, &mapping->status, write);
    }
    sd_unsynced_add(tracer, &mapping->status, range);
    memcpy(mapping->copy + range.start, bytes, write.length);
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
    if (path)
        SD_PUSH(
            *tracer->hidden,
            sd_arena_format(
                tracer->arena,
                "stores to the mapping of %s are recorded at the next system call, and not in their order",
                sd_quoted(tracer->arena, path)));
}

static void compare_piece(struct sd_tracer *tracer, struct sd_mapping *mapping,
                          struct sd_byte_range piece)
{
    static uint8_t bytes[SD_CHUNK];
    ssize_t length = pread(mapping->file, bytes, piece.end - piece.start, (off_t)piece.start);
    const uint8_t *known = mapping->copy + piece.start;
    size_t size = (size_t)SD_MAX(length, 0);
    for (size_t start = 0, end; start < size; start = end + SD_PAGE) {
        end = start;
        while (end < size &&
               memcmp(bytes + end, known + end, SD_MIN(size - end, (size_t)SD_PAGE)) != 0)
            end += SD_PAGE;
        if (end == start)
            continue;
        if (mapping->is_inside && !mapping->was_stored_to)
            note_first_store(tracer, mapping);
        add_stores(tracer, mapping, bytes + start,
                   (struct sd_byte_range){piece.start + start, piece.start + SD_MIN(end, size)});
        sd_tracer_end_source(tracer);
    }
}

static void compare(struct sd_tracer *tracer, struct sd_mapping *mapping)
{
    if (!mapping->is_writable || tracer->excess)
        return;
    const char *source = tracer->source;
    struct sd_byte_range piece = {0};
    tracer->source = SD_STORES_SOURCE;
    measure(tracer, mapping);
    for (uint64_t extent_end = 0; next_data(mapping, &piece, &extent_end);)
        compare_piece(tracer, mapping, piece);
    tracer->source = source;
}

/* No store has been made yet. */
static void make_writable(struct sd_tracer *tracer, struct sd_mapping *mapping)
{
    if (mapping->is_writable)
        return;
    struct sd_byte_range piece = {0};
    mapping->is_writable = true;
    sd_originals_save(tracer, &mapping->status, SD_WHOLE_FILE);
    measure(tracer, mapping);
    for (uint64_t extent_end = 0; !tracer->excess && next_data(mapping, &piece, &extent_end);) {
        if (pread(mapping->file, mapping->copy + piece.start, piece.end - piece.start,
                  (off_t)piece.start) < 0)
            sd_tracer_doubt(tracer, "a file that cannot be read back is mapped for writing");
    }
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
    if (mapping->copy)
        munmap(mapping->copy, mapping->room);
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
    if (!mapping || !mapping->is_writable)
        return;
    resize_copy(mapping, SD_MAX(mapping->size, write->offset + write->length));
    if (write->offset + write->length <= mapping->size)
        memcpy(mapping->copy + write->offset, write->data, write->length);
}

void sd_mappings_note_size(struct sd_tracer *tracer, const struct stat *status, uint64_t size)
{
    struct sd_mapping *mapping = mapping_of(tracer, status);
    if (mapping)
        resize_copy(mapping, SD_MIN(mapping->size, size));
}

static bool enter_map(struct sd_tracer *tracer, struct sd_syscall *call)
{
    if (!sd_look_at_file(call) || !S_ISREG(call->status.st_mode) ||
        (sd_describe(call).flags & O_ACCMODE) != O_RDWR)
        return false;
    const char *path = sd_tracer_find(tracer, sd_link_of(call), &call->status);
    if (path && call->status.st_dev != tracer->device)
        sd_tracer_doubt(tracer, describe(tracer, path));
    if (call->arguments[2] & PROT_WRITE)
        sd_originals_save(tracer, &call->status, SD_WHOLE_FILE);
    return call->status.st_dev == tracer->device &&
           (path || call->status.st_size <= OUTSIDE_LIMIT || sd_tracer_file(tracer, &call->status));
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
    mapping->status = call->status;
    SD_PUSH(tracer->mappings, mapping);
    return mapping;
}

static void leave_map(struct sd_tracer *tracer, struct sd_syscall *call)
{
    struct sd_mapping *mapping = mapping_of(tracer, &call->status);
    if (!mapping)
        mapping = add_mapping(tracer, call);
    if (!mapping)
        sd_tracer_doubt(tracer, "a file that cannot be read back is mapped for writing");
    else if (call->arguments[2] & PROT_WRITE)
        make_writable(tracer, mapping);
}

/* It is seen only if it asks for PROT_WRITE. */
static bool enter_protect(struct sd_tracer *tracer, struct sd_syscall *call)
{
    bool matters = false;
    SD_EACH(mapping, tracer->mappings)
        matters = matters || !(*mapping)->is_writable;
    FILE *list = matters ? open_areas(call->thread, false) : NULL;
    uint64_t start = call->arguments[0];
    for (struct area area = {0};
         next_area(list, false, &area) && area.start < start + call->arguments[1];) {
        struct sd_mapping *mapping = find(tracer, area.inode);
        if (mapping && area.is_shared && area.end > start)
            make_writable(tracer, mapping);
    }
    if (list)
        fclose(list);
    return false;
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
    {SD_SYSCALL(mprotect), enter_protect, NULL, .file = 0},
    {SD_SYSCALL(pkey_mprotect), enter_protect, NULL, .file = 0},
    {SD_SYSCALL(msync), enter_msync, leave_msync, .file = 0},
    {0},
};
