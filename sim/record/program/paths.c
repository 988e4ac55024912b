#include "sim/record/program/paths.h"

#include "base/path.h"
#include "sim/record/program/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    LINK_LIMIT = 40 /* Linux's. */
};

/* Newer than some headers. */
enum {
    FCHMODAT2 = 452,
    SETXATTRAT = 463,
    GETXATTRAT = 464,
    LISTXATTRAT = 465,
    REMOVEXATTRAT = 466,
    OPEN_TREE_ATTR = 467,
    FILE_GETATTR = 468,
    FILE_SETATTR = 469
};

enum form {
    FOLLOWS, /* Its last symlink, unless AT_SYMLINK_NOFOLLOW is among its flags. */
    STAYS,   /* At its last symlink, unless AT_SYMLINK_FOLLOW is. */
    OPENS,
    OPENS_HOW, /* The flags are the first word of a structure. */
    ADDRESS    /* Of a socket, and then its length. */
};

/* One path of one call. Arguments are counted from 1, and 0 is none. */
struct operand {
    int number;
    enum form form;
    unsigned effects;
    uint8_t directory;
    uint8_t path;
    uint8_t flags;
};

#define REMOVES (SD_CHANGES | SD_UNLINKS)

static const struct operand operands[] = {
    {SYS_open, OPENS, .path = 1, .flags = 2},
    {SYS_openat, OPENS, .directory = 1, .path = 2, .flags = 3},
    {SYS_openat2, OPENS_HOW, .directory = 1, .path = 2, .flags = 3},
    {SYS_creat, FOLLOWS, SD_CHANGES | SD_CUTS, .path = 1},
    {SYS_execve, FOLLOWS, SD_READS, .path = 1},
    {SYS_execveat, FOLLOWS, SD_READS, .directory = 1, .path = 2, .flags = 5},
    {SYS_getdents, FOLLOWS, SD_READS, .directory = 1},
    {SYS_getdents64, FOLLOWS, SD_READS, .directory = 1},

    {SYS_stat, FOLLOWS, SD_MEASURES, .path = 1},
    {SYS_lstat, STAYS, SD_MEASURES, .path = 1},
    {SYS_newfstatat, FOLLOWS, SD_MEASURES, .directory = 1, .path = 2, .flags = 4},
    {SYS_statx, FOLLOWS, SD_MEASURES, .directory = 1, .path = 2, .flags = 3},
    {SYS_statfs, FOLLOWS, .path = 1},
    {SYS_access, FOLLOWS, .path = 1},
    {SYS_faccessat, FOLLOWS, .directory = 1, .path = 2},
    {SYS_faccessat2, FOLLOWS, .directory = 1, .path = 2, .flags = 4},
    {SYS_readlink, STAYS, .path = 1},
    {SYS_readlinkat, STAYS, .directory = 1, .path = 2},
    {SYS_chdir, FOLLOWS, .path = 1},
    {SYS_chroot, FOLLOWS, .path = 1},
    {SYS_getxattr, FOLLOWS, .path = 1},
    {SYS_lgetxattr, STAYS, .path = 1},
    {GETXATTRAT, FOLLOWS, .directory = 1, .path = 2, .flags = 3},
    {SYS_listxattr, FOLLOWS, .path = 1},
    {SYS_llistxattr, STAYS, .path = 1},
    {LISTXATTRAT, FOLLOWS, .directory = 1, .path = 2, .flags = 3},
    {FILE_GETATTR, FOLLOWS, .directory = 1, .path = 2, .flags = 5},
    {SYS_inotify_add_watch, FOLLOWS, .path = 2},
    {SYS_name_to_handle_at, STAYS, SD_READS, .directory = 1, .path = 2, .flags = 5},
    {SYS_mount, FOLLOWS, SD_READS, .path = 1},
    {SYS_open_tree, FOLLOWS, SD_READS, .directory = 1, .path = 2, .flags = 3},
    {OPEN_TREE_ATTR, FOLLOWS, SD_READS, .directory = 1, .path = 2, .flags = 3},
    {SYS_connect, ADDRESS, .path = 2},

    {SYS_bind, ADDRESS, SD_CHANGES | SD_MAKES, .path = 2},
    {SYS_truncate, FOLLOWS, SD_CHANGES | SD_CUTS, .path = 1},
    {SYS_mkdir, STAYS, SD_CHANGES | SD_MAKES, .path = 1},
    {SYS_mkdirat, STAYS, SD_CHANGES | SD_MAKES, .directory = 1, .path = 2},
    {SYS_mknod, STAYS, SD_CHANGES | SD_MAKES, .path = 1},
    {SYS_mknodat, STAYS, SD_CHANGES | SD_MAKES, .directory = 1, .path = 2},
    {SYS_symlink, STAYS, SD_CHANGES | SD_MAKES, .path = 2},
    {SYS_symlinkat, STAYS, SD_CHANGES | SD_MAKES, .directory = 2, .path = 3},
    {SYS_link, STAYS, .path = 1},
    {SYS_link, STAYS, SD_CHANGES | SD_MAKES, .path = 2},
    {SYS_linkat, STAYS, .directory = 1, .path = 2, .flags = 5},
    {SYS_linkat, STAYS, SD_CHANGES | SD_MAKES, .directory = 3, .path = 4},
    {SYS_unlink, STAYS, REMOVES, .path = 1},
    {SYS_unlinkat, STAYS, REMOVES, .directory = 1, .path = 2},
    {SYS_rmdir, STAYS, REMOVES, .path = 1},
    {SYS_rename, STAYS, SD_CHANGES | SD_MOVES, .path = 1},
    {SYS_rename, STAYS, REMOVES | SD_MOVES, .path = 2},
    {SYS_renameat, STAYS, SD_CHANGES | SD_MOVES, .directory = 1, .path = 2},
    {SYS_renameat, STAYS, REMOVES | SD_MOVES, .directory = 3, .path = 4},
    {SYS_renameat2, STAYS, SD_CHANGES | SD_MOVES, .directory = 1, .path = 2},
    {SYS_renameat2, STAYS, REMOVES | SD_MOVES, .directory = 3, .path = 4},

    {SYS_chmod, FOLLOWS, SD_CHANGES, .path = 1},
    {SYS_fchmod, FOLLOWS, SD_CHANGES, .directory = 1},
    {SYS_fchmodat, FOLLOWS, SD_CHANGES, .directory = 1, .path = 2},
    {FCHMODAT2, FOLLOWS, SD_CHANGES, .directory = 1, .path = 2, .flags = 4},
    {SYS_chown, FOLLOWS, SD_CHANGES, .path = 1},
    {SYS_lchown, STAYS, SD_CHANGES, .path = 1},
    {SYS_fchown, FOLLOWS, SD_CHANGES, .directory = 1},
    {SYS_fchownat, FOLLOWS, SD_CHANGES, .directory = 1, .path = 2, .flags = 5},
    {SYS_utime, FOLLOWS, SD_CHANGES, .path = 1},
    {SYS_utimes, FOLLOWS, SD_CHANGES, .path = 1},
    {SYS_futimesat, FOLLOWS, SD_CHANGES, .directory = 1, .path = 2},
    {SYS_utimensat, FOLLOWS, SD_CHANGES, .directory = 1, .path = 2, .flags = 4},
    {SYS_setxattr, FOLLOWS, SD_CHANGES, .path = 1},
    {SYS_lsetxattr, STAYS, SD_CHANGES, .path = 1},
    {SYS_fsetxattr, FOLLOWS, SD_CHANGES, .directory = 1},
    {SETXATTRAT, FOLLOWS, SD_CHANGES, .directory = 1, .path = 2, .flags = 3},
    {SYS_removexattr, FOLLOWS, SD_CHANGES, .path = 1},
    {SYS_lremovexattr, STAYS, SD_CHANGES, .path = 1},
    {SYS_fremovexattr, FOLLOWS, SD_CHANGES, .directory = 1},
    {REMOVEXATTRAT, FOLLOWS, SD_CHANGES, .directory = 1, .path = 2, .flags = 3},
    {FILE_SETATTR, FOLLOWS, SD_CHANGES, .directory = 1, .path = 2, .flags = 5},
};

int sd_paths_select(scmp_filter_ctx filter)
{
    int error = 0;
    for (size_t i = 0; i < SD_COUNT(operands) && !error; i++)
        error = seccomp_rule_add(filter, SCMP_ACT_TRACE(0), operands[i].number, 0);
    return error;
}

/* A path is walked name by name, as path_resolution(7) has it, since the kernel's answer would not
 * tell which symlinks lay on the way, nor where a dangling one leads. */
struct walk {
    const struct sd_visitor *visitor;
    pid_t thread; /* Whom /proc/self means. */
    bool follows;
    unsigned effects;

    struct sd_arena arena;
    const char *place; /* "" is the root. */
    const char *rest;
    const char *link;
    unsigned link_count;
};

static const char *read_link(const char *path, struct sd_arena *arena)
{
    char target[SD_PATH_LIMIT + 1];
    ssize_t length = readlink(path, target, sizeof target);
    return length > 0 ? sd_arena_substring(arena, target, (size_t)length) : NULL;
}

static bool take_link(struct walk *walk, const char *path)
{
    bool is_own = strcmp(path, "/proc/self") == 0 || strcmp(path, "/proc/thread-self") == 0;
    const char *target =
        is_own ? sd_arena_format(&walk->arena, "%d", walk->thread) : read_link(path, &walk->arena);
    if (!target || ++walk->link_count > LINK_LIMIT)
        return false;
    if (walk->visitor->home && sd_path_below(path, walk->visitor->home))
        walk->link = path;
    walk->place = *target == '/' ? "" : walk->place;
    walk->rest = sd_arena_format(&walk->arena, "%s%s", target, walk->rest);
    return true;
}

/* Moves past the next name, and returns the path that it makes. */
static const char *take_name(struct walk *walk)
{
    const char *name = walk->rest + strspn(walk->rest, "/");
    size_t length = strcspn(name, "/");
    walk->rest = name + length;
    if (length > 2 || strspn(name, ".") < length)
        return sd_arena_format(&walk->arena, "%s/%.*s", walk->place, (int)length, name);
    const char *slash = strrchr(walk->place, '/');
    if (length == 2 && slash)
        return sd_arena_substring(&walk->arena, walk->place, (size_t)(slash - walk->place));
    return walk->place;
}

static bool step(struct walk *walk)
{
    const char *path = take_name(walk);
    bool is_last_name = walk->rest[strspn(walk->rest, "/")] == '\0';
    struct stat status;
    struct sd_visit visit = {.path = *path ? path : "/", .link = walk->link};
    visit.status = lstat(visit.path, &status) == 0 ? &status : NULL;
    bool is_followed = visit.status && S_ISLNK(status.st_mode) && (*walk->rest || walk->follows);
    visit.is_last = is_last_name && !is_followed;
    visit.effects = visit.is_last ? walk->effects : 0;
    walk->visitor->visit(walk->visitor->context, &visit);
    if (is_followed)
        return take_link(walk, path);
    walk->place = path;
    return !is_last_name && visit.status && S_ISDIR(status.st_mode);
}

static void run_walk(struct walk *walk)
{
    while (step(walk))
        continue;
}

void sd_paths_visit(const char *path, unsigned effects, const struct sd_visitor *visitor)
{
    struct walk walk = {.visitor = visitor,
                        .thread = getpid(),
                        .follows = true,
                        .effects = effects,
                        .place = "",
                        .rest = path};
    run_walk(&walk);
    sd_arena_free(&walk.arena);
}

static unsigned effects_of_opening(uint64_t flags)
{
    if (flags & O_PATH)
        return 0;
    bool reads = (flags & O_ACCMODE) != O_WRONLY && !(flags & (O_TRUNC | O_DIRECTORY));
    bool changes = (flags & O_ACCMODE) != O_RDONLY || flags & (O_CREAT | O_TRUNC);
    return (reads ? SD_READS : 0U) | (changes ? SD_CHANGES : 0U) |
           (flags & O_TRUNC ? SD_CUTS : 0U) | SD_OPENS;
}

static void heed_flags(struct walk *walk, const struct operand *operand, uint64_t flags)
{
    if (operand->form == OPENS_HOW && !sd_tracee_read(walk->thread, flags, &flags, sizeof flags))
        flags = O_RDWR;
    if (operand->form == OPENS || operand->form == OPENS_HOW) {
        walk->effects = effects_of_opening(flags);
        walk->follows = !(flags & O_NOFOLLOW) && (flags & (O_CREAT | O_EXCL)) != (O_CREAT | O_EXCL);
    } else {
        walk->effects = operand->effects;
        walk->follows = operand->form == STAYS ? (flags & AT_SYMLINK_FOLLOW) != 0
                                               : !(flags & AT_SYMLINK_NOFOLLOW);
    }
}

/* NULL, with errno set, if the argument cannot be read or names no file. */
static const char *read_path(struct walk *walk, const struct operand *operand,
                             const struct sd_syscall *call)
{
    uint64_t address = sd_argument(call, operand->path);
    errno = 0;
    if (operand->form == ADDRESS) {
        struct sockaddr_un name = {0};
        size_t size = SD_MIN((size_t)(socklen_t)call->arguments[operand->path], sizeof name);
        if (!sd_tracee_read(call->thread, address, &name, size) || name.sun_family != AF_UNIX ||
            !*name.sun_path)
            return NULL;
        return sd_arena_substring(&walk->arena, name.sun_path,
                                  strnlen(name.sun_path, sizeof name.sun_path));
    }
    if (!address)
        return operand->directory ? "" : NULL;
    char *path = sd_tracee_string(call->thread, address);
    const char *kept = sd_arena_string(&walk->arena, path);
    free(path);
    return kept;
}

static bool visit_operand(struct walk *walk, const struct operand *operand,
                          const struct sd_syscall *call)
{
    heed_flags(walk, operand, sd_argument(call, operand->flags));
    if (walk->visitor->effects && !(walk->visitor->effects & walk->effects))
        return true;
    walk->rest = read_path(walk, operand, call);
    if (!walk->rest)
        return errno != EPERM;
    if (!*walk->rest && (!(walk->effects & (SD_READS | SD_CHANGES)) || !operand->directory))
        return true; /* An fstat reaches nothing that the opening did not. */
    int directory = operand->directory ? (int)sd_argument(call, operand->directory) : AT_FDCWD;
    walk->place = *walk->rest == '/'
                      ? "/"
                      : read_link(sd_descriptor_link(call->thread, directory).text, &walk->arena);
    if (!walk->place)
        return errno != EACCES;
    if (*walk->place != '/')
        return true; /* Such as a pipe. */
    walk->place += walk->place[1] == '\0';
    run_walk(walk);
    return true;
}

bool sd_paths_visit_call(const struct sd_syscall *call, const struct sd_visitor *visitor)
{
    bool is_visible = true;
    for (size_t i = 0; i < SD_COUNT(operands); i++) {
        if (operands[i].number != call->number)
            continue;
        struct walk walk = {.visitor = visitor, .thread = call->thread};
        is_visible = visit_operand(&walk, &operands[i], call) && is_visible;
        sd_arena_free(&walk.arena);
    }
    return is_visible;
}
