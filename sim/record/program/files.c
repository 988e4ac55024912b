/* sim/record/program/files.c: decodes the system calls that change a file through a descriptor. */
#include "sim/record/program/recorder.h"
#include "sim/record/program/sites.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    NO_APPEND = 0x20 /* RWF_NOAPPEND is newer than some headers. */
};

static uint64_t flags_of(const struct sd_syscall *call)
{
    return sd_argument(call, call->decoder->flags);
}

bool sd_appends(uint64_t open_flags, uint64_t write_flags)
{
    return (open_flags & O_APPEND || write_flags & RWF_APPEND) && !(write_flags & NO_APPEND);
}

/* A file may have been opened before the recording began, or elsewhere. */
static bool is_inside(struct sd_tracer *tracer, struct sd_syscall *call)
{
    return sd_tracer_file(tracer, &call->status) ||
           sd_tracer_find(tracer, sd_link_of(call), &call->status);
}

static bool enter_file(struct sd_tracer *tracer, struct sd_syscall *call)
{
    return sd_look_at_file(call) && S_ISREG(call->status.st_mode) && is_inside(tracer, call);
}

/* A file elsewhere may yet be moved in, so it matters whether the write is synced. */
static bool enter_write(struct sd_tracer *tracer, struct sd_syscall *call)
{
    if (!sd_look_at_file(call))
        return false;
    if (sd_printing_is(&tracer->output, &call->status))
        tracer->output.site = sd_site_of_call(tracer->sites, call->thread);
    return S_ISREG(call->status.st_mode) &&
           (call->status.st_dev == tracer->device || is_inside(tracer, call));
}

static const char *descriptor_of(struct sd_tracer *tracer, const struct sd_syscall *call)
{
    return sd_tracer_descriptor(tracer, sd_link_of(call), &call->status);
}

bool sd_tracer_count(struct sd_tracer *tracer, const char *path, uint64_t size)
{
    tracer->bytes += size;
    if (tracer->bytes > SD_WRITTEN_BYTE_LIMIT)
        sd_tracer_exceed(tracer, path, "it may write %d GiB", (int)(SD_WRITTEN_BYTE_LIMIT >> 30));
    return !tracer->excess;
}

uint8_t *sd_tracer_room(struct sd_tracer *tracer, const struct sd_call *write)
{
    return sd_tracer_count(tracer, sd_tracer_path(tracer, write), write->length)
               ? sd_spool_take(&tracer->spool, write->length)
               : NULL;
}

void sd_tracer_write(struct sd_tracer *tracer, const struct stat *status, struct sd_call write)
{
    write.op = SD_WRITE;
    sd_mappings_note_write(tracer, status, &write);
    sd_requests_note_overlap(
        tracer, status,
        (struct sd_byte_range){.start = write.offset, .end = write.offset + write.length});
    for (uint64_t done = 0; done < write.length; done += SD_CHUNK) {
        struct sd_call chunk = write;
        chunk.offset += done;
        chunk.length = SD_MIN(write.length - done, (uint64_t)SD_CHUNK);
        chunk.data += done;
        sd_tracer_add(tracer, chunk);
    }
}

/* The write of a range, with room for its data if it concerns the folder. */
static uint8_t *begin_write(struct sd_tracer *tracer, const struct sd_syscall *call,
                            struct sd_byte_range range, struct sd_call *write)
{
    sd_unsynced_add(tracer, &call->status, range);
    *write = (struct sd_call){.descriptor = descriptor_of(tracer, call),
                              .offset = range.start,
                              .length = range.end - range.start};
    uint8_t *data = write->descriptor && write->length ? sd_tracer_room(tracer, write) : NULL;
    write->data = data;
    return data;
}

void sd_tracer_gather(struct sd_tracer *tracer, const struct sd_syscall *call,
                      const struct iovec *parts, size_t count, struct sd_byte_range range)
{
    struct sd_call write;
    uint8_t *data = begin_write(tracer, call, range, &write);
    if (!data)
        return;
    process_vm_readv(call->thread, &(struct iovec){.iov_base = data, .iov_len = write.length}, 1,
                     parts, count, 0);
    sd_tracer_write(tracer, &call->status, write);
}

static void add_read_back(struct sd_tracer *tracer, const struct sd_syscall *call,
                          struct sd_byte_range range, unsigned flags)
{
    struct sd_call write;
    uint8_t *data = begin_write(tracer, call, range, &write);
    if (!data)
        return;
    int file = open(sd_link_of(call).text, O_RDONLY | O_CLOEXEC);
    if (pread(file, data, write.length, (off_t)write.offset) != (ssize_t)write.length)
        sd_tracer_doubt(tracer, "a file could not be read back after a copy into it");
    close(file);
    sd_releases_ignore(tracer);
    write.flags = flags;
    sd_tracer_write(tracer, &call->status, write);
}

static void finish_write(struct sd_tracer *tracer, const struct sd_syscall *call,
                         struct sd_description description, struct sd_byte_range range)
{
    sd_tracer_finish_write(tracer, sd_link_of(call), &call->status,
                           sd_manner_of(description.flags, flags_of(call)), range);
}

static void leave_write(struct sd_tracer *tracer, struct sd_syscall *call)
{
    struct sd_description description = sd_describe(call);
    uint64_t size = (uint64_t)call->result;
    uint64_t offset = sd_argument(call, call->decoder->offset);
    if (!call->decoder->offset || offset == UINT64_MAX)
        offset = description.position - size;
    else if (sd_appends(description.flags, flags_of(call)))
        offset = (uint64_t)call->status.st_size;
    struct iovec parts[UIO_MAXIOV];
    parts[0] = (struct iovec){.iov_base = (void *)call->arguments[1], .iov_len = size};
    size_t count =
        strchr(call->decoder->name, 'v')
            ? sd_tracee_vectors(call->thread, call->arguments[1], call->arguments[2], parts)
            : 1;
    struct sd_byte_range range = {offset, offset + size};
    sd_tracer_gather(tracer, call, parts, count, range);
    finish_write(tracer, call, description, range);
}

static void leave_copy(struct sd_tracer *tracer, struct sd_syscall *call)
{
    struct sd_description description = sd_describe(call);
    uint64_t end = description.position;
    if (sd_argument(call, call->decoder->offset))
        sd_tracee_read(call->thread, sd_argument(call, call->decoder->offset), &end, sizeof end);
    struct sd_byte_range range = {end - (uint64_t)call->result, end};
    add_read_back(tracer, call, range, 0);
    finish_write(tracer, call, description, range);
}

void sd_tracer_truncated(struct sd_tracer *tracer, const struct stat *status, uint64_t size,
                         const char *host_path)
{
    struct sd_open_file *file = sd_tracer_file(tracer, status);
    sd_mappings_note_size(tracer, status, size);
    if (file && size == 0)
        sd_releases_watch(tracer, file, host_path);
}

static void add_truncation(struct sd_tracer *tracer, const struct sd_syscall *call, uint64_t size)
{
    const char *descriptor = descriptor_of(tracer, call);
    if (!descriptor)
        return;
    sd_tracer_add(tracer,
                  (struct sd_call){.op = SD_TRUNCATE, .descriptor = descriptor, .length = size});
    sd_tracer_truncated(tracer, &call->status, size, sd_link_of(call).text);
}

static void leave_truncate(struct sd_tracer *tracer, struct sd_syscall *call)
{
    add_truncation(tracer, call, call->arguments[1]);
}

/* Punching, zeroing and shifting become a write of what they leave, which is marked as such. */
static void add_remapping(struct sd_tracer *tracer, const struct sd_syscall *call, uint64_t mode)
{
    uint64_t size = (uint64_t)call->status.st_size;
    bool shifts = mode & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE);
    uint64_t end = shifts ? size : SD_MIN(call->arguments[2] + call->arguments[3], size);
    struct sd_byte_range range = {SD_MIN(call->arguments[2], end), end};
    add_read_back(tracer, call, range, SD_REMAPS);
    sd_unsynced_remove(tracer, &call->status, range);
    if (shifts)
        add_truncation(tracer, call, size);
}

static void leave_allocate(struct sd_tracer *tracer, struct sd_syscall *call)
{
    uint64_t mode = call->arguments[1] & UINT32_MAX;
    struct sd_call step = {.op = SD_FALLOCATE,
                           .flags = mode ? SD_KEEP_SIZE : 0,
                           .descriptor = descriptor_of(tracer, call),
                           .offset = call->arguments[2],
                           .length = call->arguments[3]};
    if (!step.descriptor || !sd_look_at_file(call))
        return;
    if (mode <= FALLOC_FL_KEEP_SIZE)
        sd_tracer_add(tracer, step);
    else
        add_remapping(tracer, call, mode);
}

static bool enter_close(struct sd_tracer *tracer, struct sd_syscall *call)
{
    call->ignores_result = true;
    return tracer->files.count > 0 &&
           (!call->decoder->file ||
            (sd_look_at_file(call) && sd_tracer_file(tracer, &call->status)));
}

static void leave_close(struct sd_tracer *tracer, struct sd_syscall *call)
{
    (void)call;
    sd_tracer_sweep(tracer);
}

static bool enter_splice(struct sd_tracer *tracer, struct sd_syscall *call)
{
    call->may_block = true;
    return enter_write(tracer, call);
}

const struct sd_decoder sd_file_decoders[] = {
    {SD_SYSCALL(write), enter_write, leave_write, .file = 1},
    {SD_SYSCALL(writev), enter_write, leave_write, .file = 1},
    {SD_SYSCALL(pwrite64), enter_write, leave_write, .file = 1, .offset = 4},
    {SD_SYSCALL(pwritev), enter_write, leave_write, .file = 1, .offset = 4},
    {SD_SYSCALL(pwritev2), enter_write, leave_write, .file = 1, .offset = 4, .flags = 6},
    {SD_SYSCALL(copy_file_range), enter_write, leave_copy, .file = 3, .offset = 4},
    {SD_SYSCALL(splice), enter_splice, leave_copy, .file = 3, .offset = 4},
    {SD_SYSCALL(sendfile), enter_write, leave_copy, .file = 1},
    {SD_SYSCALL(ftruncate), enter_file, leave_truncate, .file = 1},
    {SD_SYSCALL(fallocate), enter_file, leave_allocate, .file = 1},
    {SD_SYSCALL(close), enter_close, leave_close, .file = 1},
    {SD_SYSCALL(dup2), enter_close, leave_close, .file = 2},
    {SD_SYSCALL(dup3), enter_close, leave_close, .file = 2},
    {SD_SYSCALL(close_range), enter_close, leave_close, .file = 0},
    {0},
};
