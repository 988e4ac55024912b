/* sim/record/pmem/preload/buffers.c: pool memory that the program hands to the kernel.
 *
 * The kernel raises no signal for a protected page. It fails the call, so the protection is lifted
 * first. */
#include "sim/record/pmem/preload/preload.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
    ERRNO_LIMIT = 4095
};

static void expose(const void *buffer, size_t size, bool is_written)
{
    bool records = is_written && is_in_mode(SD_WIRE_RECORDING);
    if (!(records || is_in_mode(SD_WIRE_TRACKING)) || !meets_pool(buffer, size))
        return;
    int saved = errno;
    lock();
    for (struct part part = first_part(buffer, size); part.mapping; part = next_part(part)) {
        if (records)
            record_open(part);
        for (const uint8_t *page = page_of(part.start); !records && page < part.start + part.size;
             page += PAGE)
            track_release(part.mapping, page, is_written);
    }
    unlock();
    errno = saved;
}

void *opened(void *buffer, size_t size)
{
    expose(buffer, size, true);
    return buffer;
}

/* From here on, every argument is a word, as the calling convention has it. */

static void writes(size_t buffer, size_t size)
{
    expose((const void *)buffer, size, true);
}

static void reads(size_t buffer, size_t size)
{
    expose((const void *)buffer, size, false);
}

/* A structure, a name or a number. None is larger than a page. */
static void fills(size_t pointer)
{
    writes(pointer, mapping_of((const void *)pointer) ? PAGE : 0);
}

static void takes(size_t pointer)
{
    reads(pointer, mapping_of((const void *)pointer) ? PAGE : 0);
}

static void vector(size_t list, size_t count, bool is_written)
{
    const struct iovec *parts = (const void *)list;
    for (int i = 0; parts && (int)count <= UIO_MAXIOV && i < (int)count; i++) {
        reads((size_t)&parts[i], sizeof *parts);
        expose(parts[i].iov_base, parts[i].iov_len, is_written);
    }
}

static void message(size_t pointer, bool is_written)
{
    const struct msghdr *header = (const void *)pointer;
    if (!header)
        return;
    expose(header, sizeof(struct mmsghdr), is_written);
    expose(header->msg_name, header->msg_namelen, is_written);
    expose(header->msg_control, header->msg_controllen, is_written);
    vector((size_t)header->msg_iov, header->msg_iovlen, is_written);
}

static void messages(size_t list, size_t count, bool is_written)
{
    for (size_t i = 0; list && i < SD_MIN((unsigned)count, (unsigned)UIO_MAXIOV); i++)
        message(list + i * sizeof(struct mmsghdr), is_written);
}

static size_t items(size_t size, size_t count)
{
    return size * count;
}

typedef size_t call(size_t a, size_t b, size_t c, size_t d, size_t e, size_t f);

/* Defines the C library's function of that name, which first does what follows the name. */
#define LIFT(name, ...)                                                                            \
    EXPORTED call lift_##name __asm__(#name);                                                      \
    size_t lift_##name(size_t a, size_t b, size_t c, size_t d, size_t e, size_t f)                 \
    {                                                                                              \
        static call *found;                                                                        \
        __VA_ARGS__;                                                                               \
        if (!found)                                                                                \
            found = (call *)dlsym(RTLD_NEXT, #name);                                               \
        return found(a, b, c, d, e, f);                                                            \
    }

#define LIFT_WITH_64(name, ...) LIFT(name, __VA_ARGS__) LIFT(name##64, __VA_ARGS__)

/* Into the pool. `read` and `pread` are in files.c. */
LIFT(readv, vector(b, c, true))
LIFT_WITH_64(preadv, vector(b, c, true))
LIFT(preadv2, vector(b, c, true))
LIFT(preadv64v2, vector(b, c, true))
LIFT(process_vm_readv, vector(b, c, true))
LIFT(recv, writes(b, c))
LIFT(__recv_chk, writes(b, c))
LIFT(recvfrom, writes(b, c), fills(e), fills(f))
LIFT(recvmsg, message(b, true))
LIFT(recvmmsg, messages(b, c, true))
LIFT(mq_receive, writes(b, c), fills(d))
LIFT(mq_timedreceive, writes(b, c), fills(d))
LIFT(msgrcv, writes(b, c + sizeof(long)))
LIFT(getrandom, writes(a, b))
LIFT(getentropy, writes(a, b))
LIFT(arc4random_buf, writes(a, b))
LIFT(getcwd, writes(a, b))
LIFT(__getcwd_chk, writes(a, b))
LIFT(readlink, takes(a), writes(b, c))
LIFT(__readlink_chk, takes(a), writes(b, c))
LIFT(readlinkat, takes(b), writes(c, d))
LIFT(getdents64, writes(b, c))
LIFT(getxattr, takes(a), writes(c, d))
LIFT(fgetxattr, writes(c, d))
LIFT(poll, writes(a, b * sizeof(long)))

/* The C library hands a large block straight to the kernel. */
LIFT(fread, writes(a, items(b, c)))
LIFT(fread_unlocked, writes(a, items(b, c)))
LIFT(__fread_chk, writes(a, items(c, d)))
LIFT(__fread_unlocked_chk, writes(a, items(c, d)))
LIFT(fwrite, reads(a, items(b, c)))
LIFT(fwrite_unlocked, reads(a, items(b, c)))

/* Structures and numbers that the kernel fills in. */
LIFT_WITH_64(stat, takes(a), fills(b))
LIFT_WITH_64(lstat, takes(a), fills(b))
LIFT_WITH_64(fstat, fills(b))
LIFT_WITH_64(fstatat, takes(b), fills(c))
LIFT_WITH_64(statfs, takes(a), fills(b))
LIFT_WITH_64(fstatfs, fills(b))
LIFT_WITH_64(getrlimit, fills(b))
LIFT_WITH_64(sendfile, fills(c))
LIFT(statx, takes(b), fills(e))
LIFT(copy_file_range, fills(b), fills(d))
LIFT(splice, fills(b), fills(d))
LIFT(clock_gettime, fills(b))
LIFT(nanosleep, takes(a), fills(b))
LIFT(getrusage, fills(b))
LIFT(times, fills(a))
LIFT(uname, fills(a))
LIFT(sysinfo, fills(a))
LIFT(pipe, fills(a))
LIFT(pipe2, fills(a))
LIFT(socketpair, fills(d))
LIFT(accept, fills(b), fills(c))
LIFT(accept4, fills(b), fills(c))
LIFT(getsockname, fills(b), fills(c))
LIFT(getpeername, fills(b), fills(c))
LIFT(getsockopt, fills(d), fills(e))
LIFT(wait, fills(a))
LIFT(waitpid, fills(b))
LIFT(wait4, fills(b), fills(d))
LIFT(ioctl, fills(c))

/* Out of the pool, which only the tracking of a recovery forbids. */
LIFT(write, reads(b, c))
LIFT_WITH_64(pwrite, reads(b, c))
LIFT(writev, vector(b, c, false))
LIFT_WITH_64(pwritev, vector(b, c, false))
LIFT(pwritev2, vector(b, c, false))
LIFT(pwritev64v2, vector(b, c, false))
LIFT(send, reads(b, c))
LIFT(sendto, reads(b, c), takes(e))
LIFT(sendmsg, message(b, false))
LIFT(sendmmsg, messages(b, c, false))
LIFT_WITH_64(open, takes(a))
LIFT_WITH_64(openat, takes(b))
LIFT_WITH_64(fopen, takes(a))
LIFT(access, takes(a))

/* Any argument may be a buffer, and the one after it its size. */
static void lift_arguments(long number, const size_t arguments[6])
{
    static const long unaffected[] = {SYS_mmap,  SYS_mprotect, SYS_munmap,    SYS_mremap,
                                      SYS_msync, SYS_madvise,  SYS_exit_group};
    for (size_t i = 0; i < SD_COUNT(unaffected); i++) {
        if (number == unaffected[i])
            return;
    }
    for (size_t i = 0; i < 6; i++) {
        size_t size = i < 5 && arguments[i + 1] <= INT32_MAX ? arguments[i + 1] : 0;
        if (mapping_of((const void *)arguments[i]))
            writes(arguments[i], SD_MAX(size, (size_t)PAGE));
    }
}

EXPORTED long lift_syscall(long number, size_t a, size_t b, size_t c, size_t d, size_t e,
                           size_t f) __asm__("syscall");

/* The library's own calls come here too, under its lock and in signal handlers, so this cannot
 * look up the C library's. */
long lift_syscall(long number, size_t a, size_t b, size_t c, size_t d, size_t e, size_t f)
{
    lift_arguments(number, (const size_t[]){a, b, c, d, e, f});
    register size_t fourth __asm__("r10") = d;
    register size_t fifth __asm__("r8") = e;
    register size_t sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    if (number >= 0 || number < -ERRNO_LIMIT)
        return number;
    errno = (int)-number;
    return -1;
}
