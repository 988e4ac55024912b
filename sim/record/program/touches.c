#include "sim/record/program/touches.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    READS = SD_TOUCH_READS,
    WRITES = SD_TOUCH_WRITES,
    MEASURES = SD_TOUCH_MEASURES
};

enum form {
    PLAIN,
    VECTORS,  /* The length is a count of vectors, which the argument before it points to. */
    INDIRECT, /* The offset is a pointer to one, or NULL. */
    WHOLE,
    CUT,
    ALLOCATION,
    REQUESTS
};

/* One descriptor of one call. Arguments are counted from 1, and 0 is none. */
static const struct operand {
    int number;
    unsigned manner;
    enum form form;
    uint8_t file;
    uint8_t offset;
    uint8_t length;

    /* Unless `argument` is 0, the row applies only if those of its bits have that value. */
    struct {
        uint8_t argument;
        uint64_t mask;
        uint64_t value;
    } only;
} operands[] = {
    {SYS_read, READS, PLAIN, .file = 1, .length = 3},
    {SYS_pread64, READS, PLAIN, .file = 1, .offset = 4, .length = 3},
    {SYS_readv, READS, VECTORS, .file = 1, .length = 3},
    {SYS_preadv, READS, VECTORS, .file = 1, .offset = 4, .length = 3},
    {SYS_preadv2, READS, VECTORS, .file = 1, .offset = 4, .length = 3},
    {SYS_sendfile, READS, INDIRECT, .file = 2, .offset = 3, .length = 4},
    {SYS_splice, READS, INDIRECT, .file = 1, .offset = 2, .length = 5},
    {SYS_copy_file_range, READS, INDIRECT, .file = 1, .offset = 2, .length = 5},
    {SYS_mmap, READS | MEASURES, WHOLE, .file = 5, .only = {4, MAP_ANONYMOUS, 0}},
    {SYS_io_submit, READS, REQUESTS, .file = 0},

    {SYS_fstat, MEASURES, WHOLE, .file = 1},
    {SYS_newfstatat, MEASURES, WHOLE, .file = 1, .only = {4, AT_EMPTY_PATH, AT_EMPTY_PATH}},
    {SYS_statx, MEASURES, WHOLE, .file = 1, .only = {3, AT_EMPTY_PATH, AT_EMPTY_PATH}},
    {SYS_lseek, MEASURES, WHOLE, .file = 1, .only = {3, UINT32_MAX, SEEK_END}},
    {SYS_lseek, READS | MEASURES, WHOLE, .file = 1, .only = {3, UINT32_MAX, SEEK_DATA}},
    {SYS_lseek, READS | MEASURES, WHOLE, .file = 1, .only = {3, UINT32_MAX, SEEK_HOLE}},
    {SYS_ioctl, MEASURES, WHOLE, .file = 1, .only = {2, UINT32_MAX, FIONREAD}},
    {SYS_ioctl, READS | MEASURES, WHOLE, .file = 1, .only = {2, UINT32_MAX, FS_IOC_FIEMAP}},

    {SYS_ftruncate, WRITES, CUT, .file = 1, .offset = 2},
    {SYS_fallocate, WRITES, ALLOCATION, .file = 1, .offset = 3, .length = 4},
    {SYS_write, WRITES, PLAIN, .file = 1, .length = 3},
    {SYS_pwrite64, WRITES, PLAIN, .file = 1, .offset = 4, .length = 3},
    {SYS_writev, WRITES, VECTORS, .file = 1, .length = 3},
    {SYS_pwritev, WRITES, VECTORS, .file = 1, .offset = 4, .length = 3},
    {SYS_pwritev2, WRITES, VECTORS, .file = 1, .offset = 4, .length = 3},
    {SYS_sendfile, WRITES, PLAIN, .file = 1, .length = 4},
    {SYS_splice, WRITES, INDIRECT, .file = 3, .offset = 4, .length = 5},
    {SYS_copy_file_range, WRITES, INDIRECT, .file = 3, .offset = 4, .length = 5},
};

int sd_touches_select(scmp_filter_ctx filter, bool with_writes)
{
    int error = 0;
    for (const struct operand *row = operands; row < operands + SD_COUNT(operands) && !error;
         row++) {
        if (row->manner == WRITES && row->form != CUT && row->form != ALLOCATION && !with_writes)
            continue;
        error = seccomp_rule_add(
            filter, SCMP_ACT_TRACE(0), row->number, row->only.argument != 0,
            SCMP_CMP(row->only.argument - 1U, SCMP_CMP_MASKED_EQ, row->only.mask, row->only.value));
    }
    return error;
}

int sd_touches_forbid_clones(scmp_filter_ctx filter)
{
    static const uint64_t clones[] = {FICLONE, FICLONERANGE, FIDEDUPERANGE};
    int error = 0;
    for (size_t i = 0; i < SD_COUNT(clones) && !error; i++)
        error = seccomp_rule_add(filter, SCMP_ACT_ERRNO(EOPNOTSUPP), SYS_ioctl, 1,
                                 SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, clones[i]));
    return error;
}

static uint64_t sum(uint64_t a, uint64_t b)
{
    return a + SD_MIN(b, UINT64_MAX - a);
}

static uint64_t vector_bytes(pid_t thread, uint64_t address, uint64_t count)
{
    struct iovec parts[UIO_MAXIOV];
    uint64_t bytes = 0;
    for (size_t i = sd_tracee_vectors(thread, address, count, parts); i-- > 0;)
        bytes = sum(bytes, parts[i].iov_len);
    return bytes;
}

static bool find_file(struct sd_touch *touch, int descriptor, const struct sd_toucher *toucher)
{
    touch->link = sd_descriptor_link(touch->thread, descriptor);
    return stat(touch->link.text, &touch->status) == 0 &&
           toucher->cares(toucher->context, &touch->status);
}

static void visit_requests(const struct sd_syscall *call, const struct sd_toucher *toucher)
{
    struct iocb block;
    for (uint64_t i = 0, address; i < call->arguments[1]; i++) {
        if (!sd_tracee_read(call->thread, call->arguments[2] + i * sizeof address, &address,
                            sizeof address) ||
            !sd_tracee_read(call->thread, address, &block, sizeof block))
            return;
        unsigned code = block.aio_lio_opcode;
        bool writes = code == IOCB_CMD_PWRITE || code == IOCB_CMD_PWRITEV;
        bool has_vectors = code == IOCB_CMD_PREADV || code == IOCB_CMD_PWRITEV;
        struct sd_touch touch = {.manner = writes ? WRITES : READS, .thread = call->thread};
        if ((!writes && !has_vectors && code != IOCB_CMD_PREAD) ||
            !find_file(&touch, (int)block.aio_fildes, toucher))
            continue;
        touch.range.start = (uint64_t)block.aio_offset;
        touch.range.end =
            sum(touch.range.start, has_vectors
                                       ? vector_bytes(call->thread, block.aio_buf, block.aio_nbytes)
                                       : block.aio_nbytes);
        toucher->touch(toucher->context, &touch);
    }
}

static void find_transfer(struct sd_touch *touch, const struct operand *row,
                          const struct sd_syscall *call)
{
    uint64_t start = sd_argument(call, row->offset);
    uint64_t length = sd_argument(call, row->length);
    if (row->form == VECTORS)
        length = vector_bytes(call->thread, sd_argument(call, row->length - 1), length);
    if (!row->offset || start == (row->form == INDIRECT ? 0 : UINT64_MAX)) {
        touch->manner |= SD_TOUCH_MOVES;
        start = sd_describe_descriptor(call->thread, (int)sd_argument(call, row->file)).position;
    } else if (row->form == INDIRECT) {
        sd_tracee_read(call->thread, start, &start, sizeof start);
    }
    touch->range = (struct sd_byte_range){.start = start, .end = sum(start, length)};
}

/* False if the call leaves every byte as it is. */
static bool find_range(struct sd_touch *touch, const struct operand *row,
                       const struct sd_syscall *call)
{
    uint64_t mode = call->arguments[1] & UINT32_MAX;
    touch->range = SD_WHOLE_FILE;
    if (row->form == CUT) {
        uint64_t flags = sd_describe_descriptor(call->thread, (int)call->arguments[0]).flags;
        touch->manner |= SD_TOUCH_CUTS;
        touch->range.start = sd_argument(call, row->offset);
        return (flags & O_ACCMODE) != O_RDONLY;
    }
    if (row->form == ALLOCATION && mode & (FALLOC_FL_COLLAPSE_RANGE | FALLOC_FL_INSERT_RANGE))
        touch->manner |= READS; /* Later reads find the bytes at other offsets. */
    else if (row->form != WHOLE)
        find_transfer(touch, row, call);
    return row->form != ALLOCATION || mode > FALLOC_FL_KEEP_SIZE;
}

void sd_touches_visit(const struct sd_syscall *call, const struct sd_toucher *toucher)
{
    for (const struct operand *row = operands; row < operands + SD_COUNT(operands); row++) {
        if (row->number != call->number ||
            (sd_argument(call, row->only.argument) & row->only.mask) != row->only.value)
            continue;
        struct sd_touch touch = {.manner = row->manner, .thread = call->thread};
        if (row->form == REQUESTS)
            visit_requests(call, toucher);
        else if (find_file(&touch, (int)sd_argument(call, row->file), toucher) &&
                 find_range(&touch, row, call))
            toucher->touch(toucher->context, &touch);
    }
}
