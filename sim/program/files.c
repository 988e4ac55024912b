/* sim/program/files.c: decodes the system calls that take descriptors. */
#include "sim/program/recorder.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    CHUNK = 256 * SD_PAGE
};

static int file_of(const struct sd_syscall *call)
{
    return (int)sd_argument(call, call->decoder->file);
}

static bool look_at_file(struct sd_syscall *call)
{
    return stat(sd_descriptor_link(call->thread, file_of(call)).text, &call->status) == 0;
}

struct description {
    uint64_t position;
    uint64_t flags;
};

static struct description describe(const struct sd_syscall *call)
{
    char text[128];
    snprintf(text, sizeof text, "/proc/%d/fdinfo/%d", call->thread, file_of(call));
    int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[SD_MAX(length, 0)] = '\0';
    const char *flags = strstr(text, "flags:");
    return flags ? (struct description){strtoull(text + strlen("pos:"), NULL, 10),
                                        strtoull(flags + strlen("flags:"), NULL, 8)}
                 : (struct description){0};
}

/* A file may have been opened before the recording began, or elsewhere. */
static bool enter_file(struct sd_tracer *tracer, struct sd_syscall *call)
{
    if (!look_at_file(call) || !S_ISREG(call->status.st_mode))
        return false;
    if (sd_tracer_file(tracer, &call->status) ||
        sd_tracer_name_of(tracer, call->thread, file_of(call)))
        return true;
    /* It may yet be moved in. */
    if (call->status.st_dev == tracer->device &&
        sd_map_get(&tracer->elsewhere, call->status.st_ino) != SD_DIRTY &&
        !(describe(call).flags & O_DSYNC)) {
        sd_map_put(&tracer->elsewhere, call->status.st_ino, SD_DIRTY);
        tracer->dirty_count++;
    }
    return false;
}

static const char *descriptor_of(struct sd_tracer *tracer, const struct sd_syscall *call)
{
    const struct sd_open_file *file = sd_tracer_file(tracer, &call->status);
    const char *path = file ? NULL : sd_tracer_name_of(tracer, call->thread, file_of(call));
    return file ? file->descriptor : path ? sd_tracer_open(tracer, &call->status, path, 0) : NULL;
}

static uint8_t *take_room(struct sd_tracer *tracer, uint64_t size)
{
    tracer->bytes += size;
    tracer->too_large = tracer->too_large || tracer->bytes > SD_SIMULATED_BYTE_LIMIT;
    return tracer->too_large ? NULL : sd_arena_zeroed(tracer->arena, size);
}

static void add_write(struct sd_tracer *tracer, const char *descriptor, uint64_t offset,
                      const uint8_t *data, uint64_t size)
{
    for (uint64_t done = 0; descriptor && data && done < size; done += CHUNK)
        sd_tracer_add(tracer, (struct sd_call){.op = SD_WRITE,
                                               .descriptor = descriptor,
                                               .offset = offset + done,
                                               .length = SD_MIN(size - done, (uint64_t)CHUNK),
                                               .data = data + done});
}

static void add_read_back(struct sd_tracer *tracer, const struct sd_syscall *call, uint64_t offset,
                          uint64_t size)
{
    uint8_t *data = take_room(tracer, size);
    int file = open(sd_descriptor_link(call->thread, file_of(call)).text, O_RDONLY | O_CLOEXEC);
    if (data && pread(file, data, size, (off_t)offset) != (ssize_t)size)
        SD_PUSH(*tracer->hidden, "a file could not be read back after a copy into it");
    close(file);
    add_write(tracer, descriptor_of(tracer, call), offset, data, size);
}

static void gather(const struct sd_syscall *call, uint8_t *data, size_t size)
{
    struct iovec parts[IOV_MAX];
    size_t count = SD_MIN(call->arguments[2], (uint64_t)IOV_MAX);
    if (sd_tracee_read(call->thread, call->arguments[1], parts, count * sizeof *parts))
        process_vm_readv(call->thread, &(struct iovec){data, size}, 1, parts, count, 0);
}

static void finish_write(struct sd_tracer *tracer, const struct sd_syscall *call,
                         struct description description)
{
    uint64_t flags = sd_argument(call, call->decoder->flags);
    const char *descriptor = descriptor_of(tracer, call);
    if (descriptor && (description.flags & O_DSYNC || flags & (RWF_SYNC | RWF_DSYNC)))
        sd_tracer_add(tracer, (struct sd_call){.op = SD_FDATASYNC, .descriptor = descriptor});
}

static void leave_write(struct sd_tracer *tracer, struct sd_syscall *call)
{
    struct description description = describe(call);
    uint64_t size = (uint64_t)call->result;
    uint64_t offset = sd_argument(call, call->decoder->offset);
    if (!call->decoder->offset || offset == UINT64_MAX)
        offset = description.position - size;
    else if (description.flags & O_APPEND || sd_argument(call, call->decoder->flags) & RWF_APPEND)
        offset = (uint64_t)call->status.st_size;
    uint8_t *data = take_room(tracer, size);
    if (data && strchr(call->decoder->name, 'v'))
        gather(call, data, size);
    else if (data)
        sd_tracee_read(call->thread, call->arguments[1], data, size);
    add_write(tracer, descriptor_of(tracer, call), offset, data, size);
    finish_write(tracer, call, description);
}

static void leave_copy(struct sd_tracer *tracer, struct sd_syscall *call)
{
    struct description description = describe(call);
    uint64_t end = description.position;
    if (sd_argument(call, call->decoder->offset))
        sd_tracee_read(call->thread, sd_argument(call, call->decoder->offset), &end, sizeof end);
    add_read_back(tracer, call, end - (uint64_t)call->result, (uint64_t)call->result);
    finish_write(tracer, call, description);
}

static void leave_truncate(struct sd_tracer *tracer, struct sd_syscall *call)
{
    const char *descriptor = descriptor_of(tracer, call);
    if (descriptor)
        sd_tracer_add(tracer, (struct sd_call){.op = SD_TRUNCATE,
                                               .descriptor = descriptor,
                                               .length = call->arguments[1]});
}

/* Punching, zeroing and shifting become a write of what they leave. */
static void leave_allocate(struct sd_tracer *tracer, struct sd_syscall *call)
{
    uint64_t mode = call->arguments[1] & UINT32_MAX;
    struct sd_call step = {.op = SD_FALLOCATE,
                           .flags = mode ? SD_KEEP_SIZE : 0,
                           .descriptor = descriptor_of(tracer, call),
                           .offset = call->arguments[2],
                           .length = call->arguments[3]};
    if (!step.descriptor || !look_at_file(call))
        return;
    if (mode <= FALLOC_FL_KEEP_SIZE) {
        sd_tracer_add(tracer, step);
        return;
    }
    uint64_t size = (uint64_t)call->status.st_size;
    bool shifts = mode & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE);
    uint64_t end = shifts ? size : SD_MIN(step.offset + step.length, size);
    add_read_back(tracer, call, step.offset, end - SD_MIN(step.offset, end));
    if (shifts)
        sd_tracer_add(
            tracer,
            (struct sd_call){.op = SD_TRUNCATE, .descriptor = step.descriptor, .length = size});
}

static bool enter_sync(struct sd_tracer *tracer, struct sd_syscall *call)
{
    (void)tracer;
    return !call->decoder->file || look_at_file(call);
}

static void leave_sync_file(struct sd_tracer *tracer, struct sd_syscall *call)
{
    const struct sd_open_file *file = sd_tracer_file(tracer, &call->status);
    struct sd_call step = {.op = call->decoder->number == SYS_fsync ? SD_FSYNC : SD_FDATASYNC,
                           .descriptor = file ? file->descriptor : NULL,
                           .path = file ? NULL
                                        : sd_tracer_name_of(tracer, call->thread, file_of(call))};
    if (step.descriptor || step.path)
        sd_tracer_add(tracer, step);
    else if (call->status.st_dev == tracer->device)
        tracer->dirty_count -=
            sd_map_put(&tracer->elsewhere, call->status.st_ino, SD_SYNCED) == SD_DIRTY;
}

static void leave_sync(struct sd_tracer *tracer, struct sd_syscall *call)
{
    if (call->decoder->file && call->status.st_dev != tracer->device)
        return;
    sd_tracer_add(tracer, (struct sd_call){.op = SD_SYNC});
    sd_map_clear(&tracer->elsewhere);
    tracer->dirty_count = 0;
}

static bool enter_close(struct sd_tracer *tracer, struct sd_syscall *call)
{
    call->ignores_result = true;
    return tracer->files.count > 0 &&
           (!call->decoder->file || (look_at_file(call) && sd_tracer_file(tracer, &call->status)));
}

static void leave_close(struct sd_tracer *tracer, struct sd_syscall *call)
{
    (void)call;
    sd_tracer_sweep(tracer);
}

static bool enter_map(struct sd_tracer *tracer, struct sd_syscall *call)
{
    const char *path = look_at_file(call) && sd_tracer_file(tracer, &call->status)
                           ? sd_tracer_name_of(tracer, call->thread, file_of(call))
                           : NULL;
    if (path && call->arguments[2] & PROT_WRITE)
        SD_PUSH(tracer->mapped, path);
    if (path)
        SD_PUSH(*tracer->hidden,
                sd_arena_format(tracer->arena, "%s is written through a shared mapping",
                                sd_quoted(tracer->arena, path)));
    return false;
}

static bool enter_queue(struct sd_tracer *tracer, struct sd_syscall *call)
{
    SD_PUSH(*tracer->hidden, call->decoder->number == SYS_io_setup ? "the program uses AIO"
                                                                   : "the program uses io_uring");
    return false;
}

#define CALL(name) #name, SYS_##name

const struct sd_decoder sd_file_decoders[] = {
    {CALL(write), enter_file, leave_write, .file = 1},
    {CALL(writev), enter_file, leave_write, .file = 1},
    {CALL(pwrite64), enter_file, leave_write, .file = 1, .offset = 4},
    {CALL(pwritev), enter_file, leave_write, .file = 1, .offset = 4},
    {CALL(pwritev2), enter_file, leave_write, .file = 1, .offset = 4, .flags = 6},
    {CALL(copy_file_range), enter_file, leave_copy, .file = 3, .offset = 4},
    {CALL(splice), enter_file, leave_copy, .file = 3, .offset = 4},
    {CALL(sendfile), enter_file, leave_copy, .file = 1},
    {CALL(ftruncate), enter_file, leave_truncate, .file = 1},
    {CALL(fallocate), enter_file, leave_allocate, .file = 1},
    {CALL(fsync), enter_sync, leave_sync_file, .file = 1},
    {CALL(fdatasync), enter_sync, leave_sync_file, .file = 1},
    {CALL(syncfs), enter_sync, leave_sync, .file = 1},
    {CALL(sync), enter_sync, leave_sync, .file = 0},
    {CALL(close), enter_close, leave_close, .file = 1},
    {CALL(dup2), enter_close, leave_close, .file = 2},
    {CALL(dup3), enter_close, leave_close, .file = 2},
    {CALL(close_range), enter_close, leave_close, .file = 0},
    {CALL(mmap), enter_map, NULL, .file = 5},
    {CALL(io_setup), enter_queue, NULL, .file = 0},
    {CALL(io_uring_setup), enter_queue, NULL, .file = 0},
    {0},
};
