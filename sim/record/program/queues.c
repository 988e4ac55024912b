/* sim/record/program/queues.c: decodes asynchronous I/O.
 *
 * The data of an AIO write is recorded when it is submitted. What a request promises is recorded
 * when the program collects its completion, since only then may it rely on that. */
#include "sim/record/program/recorder.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* A sync, or a write that is direct or synchronous, which has been submitted. */
struct sd_request {
    uint64_t context;
    uint64_t address; /* Of its iocb. */
    int file;         /* The tracer's own, with O_PATH. */
    struct stat status;
    struct sd_write_manner manner;
    struct sd_byte_range range;
    bool is_write;
};

/* Records the promise of one that has succeeded, and forgets it. */
static void complete(struct sd_tracer *tracer, size_t index, bool has_succeeded)
{
    struct sd_request *request = tracer->requests.items[index];
    struct sd_proc_path link = sd_descriptor_link(getpid(), request->file);
    enum sd_op op = request->manner.syncs_times ? SD_FSYNC : SD_FDATASYNC;
    if (has_succeeded && request->is_write)
        sd_tracer_finish_write(tracer, link, &request->status, request->manner, request->range);
    else if (has_succeeded)
        sd_tracer_sync(tracer, link, &request->status, (struct sd_call){.op = op}, SD_WHOLE_FILE);
    close(request->file);
    sd_releases_ignore(tracer);
    free(request);
    tracer->requests.items[index] = tracer->requests.items[--tracer->requests.count];
}

/* Whether a request that is under way covers a write at the same time is a matter of timing. */
void sd_requests_note_overlap(struct sd_tracer *tracer, const struct stat *status,
                              struct sd_byte_range range)
{
    SD_EACH(each, tracer->requests) {
        const struct sd_request *request = *each;
        if (request->status.st_ino == status->st_ino && request->status.st_dev == status->st_dev &&
            request->range.start < range.end && range.start < request->range.end)
            sd_tracer_doubt(tracer, "an AIO request races with a write to the same file");
    }
}

void sd_requests_abandon(struct sd_tracer *tracer)
{
    if (tracer->requests.count > 0)
        sd_tracer_doubt(tracer, "an AIO request is never collected, or only in user space");
    while (tracer->requests.count > 0)
        complete(tracer, 0, false);
}

/* Returns the range that it writes. */
static struct sd_byte_range add_data(struct sd_tracer *tracer, const struct sd_syscall *call,
                                     const struct iocb *block, uint64_t open_flags)
{
    struct iovec parts[UIO_MAXIOV] = {{(void *)block->aio_buf, block->aio_nbytes}};
    size_t count = block->aio_lio_opcode == IOCB_CMD_PWRITEV
                       ? sd_tracee_vectors(call->thread, block->aio_buf, block->aio_nbytes, parts)
                       : 1;
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += SD_MIN(parts[i].iov_len, (size_t)INT32_MAX);
    if (sd_appends(open_flags, (uint64_t)block->aio_rw_flags))
        sd_tracer_doubt(tracer, "the program appends through AIO");
    uint64_t offset = (uint64_t)block->aio_offset;
    sd_tracer_gather(tracer, call, parts, count,
                     (struct sd_byte_range){.start = offset, .end = offset + size});
    return (struct sd_byte_range){.start = offset, .end = offset + size};
}

/* `call` stands for a system call on the request's descriptor. */
static void submit(struct sd_tracer *tracer, const struct sd_syscall *call,
                   const struct iocb *block, struct sd_request request)
{
    uint64_t open_flags = sd_describe(call).flags;
    if (request.is_write) {
        request.manner = sd_manner_of(open_flags, (uint64_t)block->aio_rw_flags);
        request.range = add_data(tracer, call, block, open_flags);
    } else {
        request.manner = (struct sd_write_manner){
            .syncs = true, .syncs_times = block->aio_lio_opcode == IOCB_CMD_FSYNC};
        request.range = SD_WHOLE_FILE;
        SD_EACH(other, tracer->requests) {
            if ((*other)->is_write && (*other)->status.st_ino == request.status.st_ino)
                sd_tracer_doubt(tracer, "an AIO request races with a write to the same file");
        }
    }
    if (!request.manner.syncs && !request.manner.is_direct)
        return;
    request.file = open(sd_link_of(call).text, O_PATH | O_CLOEXEC);
    SD_PUSH(tracer->requests, sd_alloc(sizeof request));
    *SD_LAST(tracer->requests) = request;
}

static bool enter_always(struct sd_tracer *tracer, struct sd_syscall *call)
{
    (void)tracer;
    (void)call;
    return true;
}

static void leave_submit(struct sd_tracer *tracer, struct sd_syscall *call)
{
    static const struct sd_decoder on_file = {.file = 1};
    for (int64_t i = 0; i < call->result; i++) {
        uint64_t address = 0;
        struct iocb block = {0};
        sd_tracee_read(call->thread, call->arguments[2] + (uint64_t)i * sizeof address, &address,
                       sizeof address);
        sd_tracee_read(call->thread, address, &block, sizeof block);
        unsigned code = block.aio_lio_opcode;
        bool is_write = code == IOCB_CMD_PWRITE || code == IOCB_CMD_PWRITEV;
        struct sd_syscall own = {
            .decoder = &on_file, .thread = call->thread, .arguments = {block.aio_fildes}};
        if ((!is_write && code != IOCB_CMD_FSYNC && code != IOCB_CMD_FDSYNC) ||
            !sd_look_at_file(&own))
            continue;
        if (own.status.st_dev == tracer->device || sd_tracer_file(tracer, &own.status))
            submit(tracer, &own, &block,
                   (struct sd_request){.context = call->arguments[0],
                                       .address = address,
                                       .status = own.status,
                                       .is_write = is_write});
        sd_tracer_end_source(tracer);
    }
}

static bool enter_collect(struct sd_tracer *tracer, struct sd_syscall *call)
{
    (void)tracer;
    call->may_block = true;
    return true;
}

static void leave_collect(struct sd_tracer *tracer, struct sd_syscall *call)
{
    for (int64_t i = 0; i < call->result; i++) {
        struct io_event event = {0};
        sd_tracee_read(call->thread, call->arguments[3] + (uint64_t)i * sizeof event, &event,
                       sizeof event);
        for (size_t index = tracer->requests.count; index-- > 0;) {
            const struct sd_request *request = tracer->requests.items[index];
            if (request->context == call->arguments[0] && request->address == event.obj)
                complete(tracer, index, event.res >= 0);
        }
    }
}

const struct sd_decoder sd_queue_decoders[] = {
    {SD_SYSCALL(io_submit), enter_always, leave_submit, .file = 0},
    {SD_SYSCALL(io_getevents), enter_collect, leave_collect, .file = 0},
    {SD_SYSCALL(io_pgetevents), enter_collect, leave_collect, .file = 0},
    {0},
};
