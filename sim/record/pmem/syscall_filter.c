#include "sim/record/pmem/syscall_filter.h"

#include "base/alloc.h"
#include "sim/record/pmem/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fs.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    LEAST_API = 6, /* Of libseccomp: Linux 5.7, which can let a waiting call go on. */
    NO_FOLDER = -1,
    MAPPED_FILE = 4,
    CLONED_FILE = 2
};

/* One argument that names a file. */
static const struct naming {
    int call;
    int folder; /* The argument that holds its descriptor. */
    int name;
    bool follows; /* A symlink at the end. */
} namings[] = {{SYS_open, NO_FOLDER, 0, true},     {SYS_creat, NO_FOLDER, 0, true},
               {SYS_openat, 0, 1, true},           {SYS_openat2, 0, 1, true},
               {SYS_truncate, NO_FOLDER, 0, true}, {SYS_chmod, NO_FOLDER, 0, true},
               {SYS_fchmodat, 0, 1, true},         {SYS_unlink, NO_FOLDER, 0, false},
               {SYS_unlinkat, 0, 1, false},        {SYS_rename, NO_FOLDER, 0, false},
               {SYS_rename, NO_FOLDER, 1, false},  {SYS_renameat, 0, 1, false},
               {SYS_renameat, 2, 3, false},        {SYS_renameat2, 0, 1, false},
               {SYS_renameat2, 2, 3, false},       {SYS_link, NO_FOLDER, 1, false},
               {SYS_linkat, 2, 3, false},          {SYS_symlink, NO_FOLDER, 1, false},
               {SYS_symlinkat, 1, 2, false}};

/* A message of one byte that carries one descriptor. It must not move. */
struct parcel {
    char byte;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr header;
};

static struct cmsghdr *prepare(struct parcel *parcel)
{
    *parcel = (struct parcel){.data = {&parcel->byte, 1},
                              .header = {.msg_iov = &parcel->data,
                                         .msg_iovlen = 1,
                                         .msg_control = parcel->control,
                                         .msg_controllen = sizeof parcel->control}};
    return CMSG_FIRSTHDR(&parcel->header);
}

static int install_filter(void)
{
    scmp_filter_ctx rules = seccomp_api_get() >= LEAST_API ? seccomp_init(SCMP_ACT_ALLOW) : NULL;
    if (!rules)
        return -1;
    seccomp_attr_set(rules, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    seccomp_attr_set(rules, SCMP_FLTATR_CTL_SSB, 1); /* Or it would run more slowly. */
    for (size_t i = 0; i < SD_COUNT(namings); i++)
        seccomp_rule_add(rules, SCMP_ACT_NOTIFY, namings[i].call, 0);
    /* The loader gives its own mappings the library's mark. */
    seccomp_rule_add(rules, SCMP_ACT_NOTIFY, SYS_mmap, 1,
                     SCMP_A3(SCMP_CMP_MASKED_EQ, MAP_ANONYMOUS | SD_WIRE_SEEN_MAPPING, 0));
    seccomp_rule_add(rules, SCMP_ACT_NOTIFY, SYS_ioctl, 1,
                     SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, FICLONE));
    int listener = seccomp_load(rules) == 0 ? seccomp_notify_fd(rules) : -1;
    seccomp_release(rules);
    return listener;
}

void sd_syscall_filter_install(int socket)
{
    struct parcel parcel;
    struct cmsghdr *rights = prepare(&parcel);
    int listener = install_filter();
    if (listener >= 0) {
        *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof listener),
                                   .cmsg_level = SOL_SOCKET,
                                   .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(rights), &listener, sizeof listener);
        sendmsg(socket, &parcel.header, MSG_NOSIGNAL);
        close(listener);
    }
    close(socket);
}

void sd_syscall_filter_receive(struct sd_syscall_filter *filter, int socket)
{
    struct parcel parcel;
    const struct cmsghdr *rights = prepare(&parcel);
    ssize_t count;
    filter->listener = -1;
    while ((count = recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC)) < 0 && errno == EINTR)
        continue;
    if (count == 1 && rights->cmsg_type == SCM_RIGHTS)
        memcpy(&filter->listener, CMSG_DATA(rights), sizeof filter->listener);
}

void sd_syscall_filter_close(struct sd_syscall_filter *filter)
{
    if (filter->listener >= 0)
        close(filter->listener);
    filter->listener = -1;
}

static bool are_one(const char *a, const char *b, int flags)
{
    struct stat first;
    struct stat second;
    return fstatat(AT_FDCWD, a, &first, flags) == 0 && fstatat(AT_FDCWD, b, &second, flags) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* Whether both are the same name in the same folder, be there a file or not. */
static bool are_one_entry(char *path, const char *other)
{
    char folder[PATH_MAX];
    char *name = strrchr(path, '/') + 1;
    const char *other_name = strrchr(other, '/') + 1;
    if (strcmp(name, other_name) != 0)
        return false;
    *name = '\0';
    snprintf(folder, sizeof folder, "%.*s", (int)(other_name - other), other);
    return are_one(path, folder, 0);
}

/* The name may end just before a page that is not mapped, so each page is read by itself. */
static bool read_name(pid_t process, uint64_t address, char name[PATH_MAX])
{
    for (size_t done = 0, step; done < PATH_MAX; done += step) {
        step = sd_until_boundary(address + done, PATH_MAX - done, SD_WIRE_PAGE);
        if (process_vm_readv(process, &(struct iovec){name + done, step}, 1,
                             &(struct iovec){(void *)(address + done), step}, 1,
                             0) != (ssize_t)step)
            return false;
        if (memchr(name + done, '\0', step))
            return true;
    }
    return false;
}

static bool names_real_pool(const struct sd_syscall_filter *filter,
                            const struct seccomp_notif *call, const struct naming *naming)
{
    char name[PATH_MAX];
    char path[PATH_MAX + 64];
    int folder = naming->folder == NO_FOLDER ? AT_FDCWD : (int)call->data.args[naming->folder];
    if (!read_name((pid_t)call->pid, call->data.args[naming->name], name))
        return false;
    if (*name == '/')
        snprintf(path, sizeof path, "%s", name);
    else if (folder == AT_FDCWD)
        snprintf(path, sizeof path, "/proc/%u/cwd/%s", call->pid, name);
    else
        snprintf(path, sizeof path, "/proc/%u/fd/%d/%s", call->pid, folder, name);
    /* Removing another symlink to the pool does it no harm. */
    struct stat status;
    bool is_spared = !naming->follows && lstat(path, &status) == 0 && S_ISLNK(status.st_mode);
    return (!is_spared && are_one(path, filter->real, 0)) || are_one_entry(path, filter->real);
}

static bool holds_copy(const struct sd_syscall_filter *filter, const struct seccomp_notif *call,
                       int argument)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%u/fd/%d", call->pid, (int)call->data.args[argument]);
    /* What may not be looked at might be the copy. */
    return stat(path, &status) == 0 ? are_one(path, filter->copy, 0) : errno != ENOENT;
}

void sd_syscall_filter_answer(struct sd_syscall_filter *filter)
{
    struct seccomp_notif call = {0};
    if (ioctl(filter->listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
        return; /* The caller has died meanwhile. */
    struct seccomp_notif_resp answer = {.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    for (size_t i = 0; i < SD_COUNT(namings); i++) {
        if (namings[i].call == call.data.nr && names_real_pool(filter, &call, &namings[i]))
            answer = (struct seccomp_notif_resp){.id = call.id, .error = -EACCES};
    }
    filter->has_refused |= answer.error != 0;
    if (call.data.nr == SYS_mmap || call.data.nr == SYS_ioctl)
        filter->has_missed |=
            holds_copy(filter, &call, call.data.nr == SYS_mmap ? MAPPED_FILE : CLONED_FILE);
    ioctl(filter->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
