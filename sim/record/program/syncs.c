/* sim/record/program/syncs.c: decodes the system calls that sync, or write back. */
#include "sim/record/program/recorder.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

void sd_tracer_sync(struct sd_tracer *tracer, struct sd_proc_path link, const struct stat *status,
                    struct sd_call step, struct sd_byte_range range)
{
    if (step.op != SD_WRITEBACK || (step.flags & SD_STARTS && step.flags & SD_WAITS))
        sd_unsynced_remove(tracer, status, range);
    if (step.op == SD_WRITEBACK || step.flags & SD_RANGED) {
        struct stat now = *status;
        stat(link.text, &now);
        uint64_t reach = SD_MAX((uint64_t)now.st_size, (uint64_t)SD_FILE_SIZE_LIMIT);
        step.offset = SD_MIN(range.start, reach);
        step.length = SD_MIN(range.end, reach) - step.offset;
    }
    const struct sd_open_file *file = sd_tracer_file(tracer, status);
    step.descriptor = file ? file->descriptor : NULL;
    step.path = file ? NULL : sd_tracer_find(tracer, link, status);
    if (step.descriptor || step.path)
        sd_tracer_add(tracer, step);
}

struct sd_write_manner sd_manner_of(uint64_t open_flags, uint64_t write_flags)
{
    struct sd_write_manner manner = {.is_direct = (open_flags & O_DIRECT) != 0};
    /* O_SYNC is O_DSYNC and one more bit. */
    manner.syncs_times = (open_flags & O_SYNC) == O_SYNC || write_flags & RWF_SYNC;
    manner.syncs = manner.syncs_times || open_flags & O_DSYNC || write_flags & RWF_DSYNC;
    return manner;
}

void sd_tracer_finish_write(struct sd_tracer *tracer, struct sd_proc_path link,
                            const struct stat *status, struct sd_write_manner manner,
                            struct sd_byte_range range)
{
    struct sd_call step = {.op = SD_WRITEBACK, .flags = SD_STARTS | SD_WAITS};
    if (manner.syncs)
        step = (struct sd_call){.op = manner.syncs_times ? SD_FSYNC : SD_FDATASYNC,
                                .flags = SD_RANGED};
    if (range.start < range.end && (manner.syncs || manner.is_direct))
        sd_tracer_sync(tracer, link, status, step, range);
}

static bool enter_sync(struct sd_tracer *tracer, struct sd_syscall *call)
{
    bool is_of_one_file = call->decoder->number != SYS_sync && call->decoder->number != SYS_syncfs;
    if (call->decoder->file && !sd_look_at_file(call))
        return false;
    sd_mappings_compare(tracer, is_of_one_file ? &call->status : NULL);
    return true;
}

static void leave_fsync(struct sd_tracer *tracer, struct sd_syscall *call)
{
    enum sd_op op = call->decoder->number == SYS_fsync ? SD_FSYNC : SD_FDATASYNC;
    sd_tracer_sync(tracer, sd_link_of(call), &call->status, (struct sd_call){.op = op},
                   SD_WHOLE_FILE);
}

static void leave_sync_file_range(struct sd_tracer *tracer, struct sd_syscall *call)
{
    uint64_t start = call->arguments[1];
    struct sd_byte_range range = {start,
                                  call->arguments[2] ? start + call->arguments[2] : UINT64_MAX};
    uint64_t flags = call->arguments[3];
    unsigned stages[] = {flags & SYNC_FILE_RANGE_WAIT_BEFORE ? SD_WAITS : 0,
                         (flags & SYNC_FILE_RANGE_WRITE ? SD_STARTS : 0) |
                             (flags & SYNC_FILE_RANGE_WAIT_AFTER ? SD_WAITS : 0)};
    /* A wait at the end is also one for what had started before. */
    for (size_t i = stages[1] & SD_WAITS ? 1 : 0; i < SD_COUNT(stages); i++) {
        if (stages[i] && S_ISREG(call->status.st_mode))
            sd_tracer_sync(tracer, sd_link_of(call), &call->status,
                           (struct sd_call){.op = SD_WRITEBACK, .flags = stages[i]}, range);
    }
}

static void leave_sync(struct sd_tracer *tracer, struct sd_syscall *call)
{
    if (call->decoder->file && call->status.st_dev != tracer->device)
        return;
    sd_tracer_add(tracer, (struct sd_call){.op = SD_SYNC});
    sd_unsynced_clear(tracer);
}

const struct sd_decoder sd_sync_decoders[] = {
    {SD_SYSCALL(fsync), enter_sync, leave_fsync, .file = 1},
    {SD_SYSCALL(fdatasync), enter_sync, leave_fsync, .file = 1},
    {SD_SYSCALL(sync_file_range), enter_sync, leave_sync_file_range, .file = 1},
    {SD_SYSCALL(syncfs), enter_sync, leave_sync, .file = 1},
    {SD_SYSCALL(sync), enter_sync, leave_sync, .file = 0},
    {0},
};
