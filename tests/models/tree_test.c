/* The reference file system agrees with the host's kernel, errors included. */
#include "tests/support/program.h"

#include "models/formats/export.h"
#include "models/reference/calls/row.h"
#include "models/reference/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum {
    SEQUENCES = 750,
    CALLS = 24,
    EXPORTED_CALLS = 600,
    DESCRIPTORS = 2,
    DATA_LIMIT = 20000,
    XATTR_LIMIT = 100
};

static const char *const descriptor_names[DESCRIPTORS] = {"f", "g"};
static const char *const xattr_names[] = {"user.a", "user.b"};

struct host {
    int root;
    int descriptors[DESCRIPTORS];
};

/* ".." only follows a name, and targets only lead down, so that no path leaves the root. */
static const char *random_path(uint64_t *seed, bool with_dots)
{
    static const char *const names[] = {"a", "a", "b", "b", "c"};
    struct sd_text path = {0};
    for (uint32_t depth = 1 + random_below(seed, 7) / 3; depth > 0; depth--) {
        if (random_below(seed, 150) == 0)
            sd_text_add(&path, "/%0256d", 0);
        sd_text_add(&path, "/%s", names[random_below(seed, SD_COUNT(names))]);
    }
    static const char *const endings[] = {"/", "/.", "//a", "/..", "/../b"};
    uint32_t ending = random_below(seed, 50);
    if (ending < (with_dots ? SD_COUNT(endings) : 3))
        sd_text_add(&path, "%s", endings[ending]);
    return sd_text_finish(&path, &test_arena);
}

static const enum sd_op posix_ops[] = {SD_MKDIR, SD_MKDIR,    SD_MKDIR,     SD_RMDIR,   SD_UNLINK,
                                       SD_LINK,  SD_RENAME,   SD_RENAME,    SD_SYMLINK, SD_OPEN,
                                       SD_OPEN,  SD_OPEN,     SD_CLOSE,     SD_WRITE,   SD_WRITE,
                                       SD_READ,  SD_TRUNCATE, SD_FALLOCATE, SD_CHMOD};

/* Those that not every file system has, among enough others to give them work. */
static const enum sd_op linux_ops[] = {
    SD_MKDIR,
    SD_MKDIR,
    SD_OPEN,
    SD_OPEN,
    SD_OPEN,
    SD_WRITE,
    SD_LINK,
    SD_SYMLINK,
    SD_PUNCH_HOLE,
    SD_ZERO_RANGE,
    SD_RENAME_EXCHANGE,
    SD_RENAME_EXCHANGE,
    SD_RENAME_NOREPLACE,
    SD_SETXATTR,
    SD_SETXATTR,
    SD_REMOVEXATTR,
}; /* linux_ops */

static void random_argument(uint64_t *seed, enum sd_argument argument, struct sd_call *call)
{
    switch (argument) {
    case SD_ARG_PATH:
        call->path = random_path(seed, true);
        break;
    case SD_ARG_NEW_PATH:
        call->new_path = random_path(seed, true);
        break;
    case SD_ARG_WORD:
        call->target = random_path(seed, false) + 1;
        break;
    case SD_ARG_OFFSET:
        call->offset = random_below(seed, 9000);
        break;
    case SD_ARG_LENGTH:
        call->length = random_below(seed, 8) ? random_below(seed, 9000) : 0;
        break;
    case SD_ARG_MODE:
        call->length = 0700 | random_below(seed, 0100);
        break;
    default:
        call->descriptor = descriptor_names[random_below(seed, DESCRIPTORS)];
    }
}

static struct sd_call random_call(uint64_t *seed, enum sd_op op, uint32_t stamp)
{
    struct sd_call call = {.op = op, .stamp = stamp};
    for (const enum sd_argument *argument = sd_op_rows[op]->arguments; *argument; argument++)
        random_argument(seed, *argument, &call);
    for (const struct sd_flag *flag = sd_op_rows[op]->flags; flag->name; flag++)
        call.flags |= random_below(seed, 4) ? 0 : flag->bit;
    if (op == SD_SETXATTR || op == SD_REMOVEXATTR) {
        call.target = xattr_names[random_below(seed, SD_COUNT(xattr_names))];
        call.length %= XATTR_LIMIT;
    }
    if (op == SD_OPEN && random_below(seed, 2))
        call.flags |= SUNDEW_O_CREAT;
    return call;
}

static int host_flags(unsigned flags)
{
    return (flags & SUNDEW_O_WRITE ? O_RDWR : O_RDONLY) | (flags & SUNDEW_O_CREAT ? O_CREAT : 0) |
           (flags & SUNDEW_O_EXCL ? O_EXCL : 0) | (flags & SUNDEW_O_TRUNC ? O_TRUNC : 0) |
           (flags & SUNDEW_O_APPEND ? O_APPEND : 0);
}

static int64_t call_host(struct host *host, const struct sd_call *call)
{
    static uint8_t data[DATA_LIMIT];
    int root = host->root;
    const char *path = call->path ? call->path + 1 : "";
    const char *new_path = call->new_path ? call->new_path + 1 : "";
    int *file = &host->descriptors[call->descriptor == descriptor_names[1]];
    int closing = *file;
    switch (call->op) {
    case SD_MKDIR:
        return mkdirat(root, path, SD_DIRECTORY_MODE);
    case SD_RMDIR:
        return unlinkat(root, path, AT_REMOVEDIR);
    case SD_UNLINK:
        return unlinkat(root, path, 0);
    case SD_LINK:
        return linkat(root, path, root, new_path, 0);
    case SD_RENAME:
        return renameat(root, path, root, new_path);
    case SD_SYMLINK:
        return symlinkat(call->target ? call->target : "", root, path);
    case SD_CHMOD:
        return fchmodat(root, path, (mode_t)call->length, 0);
    case SD_READ:
        return pread(*file, data, call->length, (off_t)call->offset);
    case SD_TRUNCATE:
        return ftruncate(*file, (off_t)call->length);
    case SD_FALLOCATE:
        return fallocate(*file, call->flags ? FALLOC_FL_KEEP_SIZE : 0, (off_t)call->offset,
                         (off_t)call->length);
    case SD_PUNCH_HOLE:
        return fallocate(*file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)call->offset,
                         (off_t)call->length);
    case SD_ZERO_RANGE:
        return fallocate(*file, FALLOC_FL_ZERO_RANGE | (call->flags ? FALLOC_FL_KEEP_SIZE : 0),
                         (off_t)call->offset, (off_t)call->length);
    case SD_RENAME_EXCHANGE:
        return renameat2(root, path, root, new_path, RENAME_EXCHANGE);
    case SD_RENAME_NOREPLACE:
        return renameat2(root, path, root, new_path, RENAME_NOREPLACE);
    case SD_SETXATTR:
        sd_call_data(call, 0, data, call->length);
        return fsetxattr(*file, call->target, data, call->length,
                         (call->flags & SD_OWN_FLAG ? XATTR_CREATE : 0) |
                             (call->flags & SD_OWN_FLAG << 1 ? XATTR_REPLACE : 0));
    case SD_REMOVEXATTR:
        return fremovexattr(*file, call->target);
    case SD_WRITE:
        sd_call_data(call, call->offset, data, call->length);
        return pwrite(*file, data, call->length, (off_t)call->offset);
    case SD_OPEN:
        close(closing);
        *file = openat(root, path, host_flags(call->flags), SD_FILE_MODE);
        return *file < 0 ? -1 : 0;
    default:
        *file = -1;
        return close(closing);
    }
}

static size_t count_names(int root, const char *path)
{
    size_t count = 0;
    DIR *directory = fdopendir(openat(root, path, O_RDONLY | O_DIRECTORY));
    for (const struct dirent *entry; directory && (entry = readdir(directory));)
        count += entry->d_name[0] != '.';
    if (directory)
        closedir(directory);
    return count;
}

static bool holds(int root, const char *path, const struct sd_entry *entry)
{
    static char data[1 << 20];
    int file = entry->attributes.type == SUNDEW_FILE ? openat(root, path, O_RDONLY) : -1;
    ssize_t size =
        file < 0 ? readlinkat(root, path, data, sizeof data) : read(file, data, sizeof data);
    close(file);
    bool same = (uint64_t)size == entry->content.size;
    for (uint64_t i = 0; same && i < entry->content.size; i++)
        same = (uint8_t)data[i] == sd_content_at(&entry->content, i);
    return same;
}

static bool has_its_xattrs(int root, const char *path, const struct sd_entry *entry)
{
    int file = openat(root, path, O_RDONLY);
    bool same = true;
    for (size_t i = 0; i < SD_COUNT(xattr_names); i++) {
        uint8_t value[XATTR_LIMIT];
        ssize_t size = fgetxattr(file, xattr_names[i], value, sizeof value);
        struct sd_xattr found = {.value = value, .size = (size_t)size};
        same = same && sd_xattr_equals(size < 0 ? NULL : &found,
                                       sd_xattr_find(entry->xattrs, xattr_names[i]));
    }
    close(file);
    return same;
}

static bool trees_agree(int root, const struct sd_tree *tree)
{
    static const mode_t types[] = {
        [SUNDEW_FILE] = S_IFREG, [SUNDEW_DIRECTORY] = S_IFDIR, [SUNDEW_SYMLINK] = S_IFLNK};
    struct sd_view view;
    sd_tree_view(tree, &test_arena, &view);
    ino_t *inodes = SD_NEW(&test_arena, ino_t, view.count);
    size_t names = 1;
    for (size_t i = 0; i < view.count; i++) {
        const struct sd_entry *entry = &view.items[i];
        const char *path = formatted(".%s", entry->path);
        struct stat status;
        if (fstatat(root, path, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            status.st_mode != (types[entry->attributes.type] | entry->attributes.mode))
            return false;
        inodes[i] = status.st_ino;
        /* Some host file systems count no links for a directory. */
        bool counted = !S_ISDIR(status.st_mode) || status.st_nlink > 1;
        if (inodes[entry->first_link] != status.st_ino ||
            (counted && status.st_nlink != entry->attributes.links))
            return false;
        if (!S_ISLNK(status.st_mode) && !has_its_xattrs(root, path, entry))
            return false;
        if (S_ISDIR(status.st_mode))
            names += count_names(root, path);
        else if (!holds(root, path, entry))
            return false;
    }
    return names == view.count;
}

/* A rename to a file's own ancestor, spelt with a trailing slash, is wrong twice. Which error comes
 * first depends on the kernel's version. */
static bool kernels_differ(const struct sd_call *call, int64_t model, int64_t kernel)
{
    bool has_slash =
        call->new_path && (sd_ends_with(call->path, "/") || sd_ends_with(call->new_path, "/"));
    return has_slash && call->op != SD_LINK && model == -ENOTDIR &&
           (kernel == -ENOTEMPTY || kernel == -EINVAL);
}

static void run_sequence(uint64_t seed, const enum sd_op *ops, uint32_t op_count, size_t *errors)
{
    const char *folder = formatted("%llu", (unsigned long long)seed);
    struct host host = {mkdir(folder, SD_DIRECTORY_MODE) == 0 ? open(folder, O_RDONLY) : -1,
                        {-1, -1}};
    struct sd_text history = {0};
    struct sd_tree tree;
    sd_tree_init(&tree, &(struct sundew_config){0}, &test_arena);
    for (uint32_t stamp = 1; stamp <= CALLS; stamp++) {
        struct sd_call call = random_call(&seed, ops[random_below(&seed, op_count)], stamp);
        call = sd_tree_complete(&tree, &call);
        sd_text_add(&history, "%.100s\n", sd_call_string(&test_arena, &call));
        int64_t expected = call_host(&host, &call);
        expected = expected < 0 ? -errno : expected;
        skip_unless(expected != -EOPNOTSUPP, "a file system that has each call");
        int64_t result = sd_tree_apply(&tree, &call, &test_arena);
        if (result != expected && !kernels_differ(&call, result, expected))
            ck_abort_msg("the model returns %lld and the kernel %lld after\n%s", (long long)result,
                         (long long)expected, history.items);
        errors[result < 0 ? -result : 0]++;
    }
    ck_assert_msg(trees_agree(host.root, &tree), "the trees differ after\n%s", history.items);
    for (size_t i = 0; i < DESCRIPTORS; i++)
        close(host.descriptors[i]);
    close(host.root);
    free(history.items);
}

START_TEST(random_calls_agree_with_the_kernel)
{
    static const int wanted[] = {0,      ENOENT, EEXIST, ENOTDIR, EISDIR, ENOTEMPTY,
                                 EINVAL, EPERM,  ELOOP,  EBADF,   EBUSY,  ENAMETOOLONG};
    size_t errors[256] = {0};
    umask(0);
    for (uint64_t sequence = 0; sequence < SEQUENCES; sequence++) {
        run_sequence((uint64_t)_i * SEQUENCES + sequence, posix_ops, SD_COUNT(posix_ops), errors);
        sd_arena_release(&test_arena, 0);
    }
    for (size_t i = 0; i < SD_COUNT(wanted); i++)
        ck_assert_msg(errors[wanted[i]] > 0, "no call returned error %d", wanted[i]);
}

START_TEST(the_calls_of_linux_agree_with_the_kernel)
{
    size_t errors[256] = {0};
    umask(0);
    for (uint64_t sequence = 0; sequence < SEQUENCES; sequence++) {
        run_sequence(sequence, linux_ops, SD_COUNT(linux_ops), errors);
        sd_arena_release(&test_arena, 0);
    }
    ck_assert_uint_gt(errors[ENODATA], 0);
}

/* The program compares each result itself. */
START_TEST(an_exported_program_makes_the_same_tree)
{
    struct sd_workload workload = {0};
    struct sd_text program = {0};
    struct sd_tree tree;
    uint64_t seed = 1;
    sd_tree_init(&tree, &(struct sundew_config){0}, &test_arena);
    while (workload.calls.count < EXPORTED_CALLS) {
        enum sd_op op = _i ? linux_ops[random_below(&seed, SD_COUNT(linux_ops))]
                           : posix_ops[random_below(&seed, SD_COUNT(posix_ops))];
        struct sd_call call = random_call(&seed, op, (uint32_t)workload.calls.count + 1);
        const char *line = formatted("%s ", sd_call_string(&test_arena, &call));
        if (strstr(line, "..") || (call.new_path && strstr(line, "/ ")))
            continue;
        call.flags &= ~(unsigned)SUNDEW_O_SYNC;
        sd_workload_add(&workload, call);
        call = sd_tree_complete(&tree, &call);
        sd_tree_apply(&tree, &call, &test_arena);
    }
    const char *about = "a test";
    assert_ok(sd_export_workload(&workload, &(struct sd_words){.items = &about, .count = 1},
                                 &program, &test_error));
    write_text("w.c", program.items);
    free(program.items);
    free(workload.calls.items);
    expect(0, "cc -Wall -Wextra -Werror w.c -o w && mkdir -m 755 folder");
    struct run run = shell("./w folder");
    skip_unless(!strstr(run.err, "not supported"), "a file system that has each call");
    ck_assert_msg(run.exit_code == 0, "%.2000s", run.err);
    int root = open("folder", O_RDONLY);
    ck_assert(tree.name_count > 3 && trees_agree(root, &tree));
    close(root);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_calls_of_linux_agree_with_the_kernel);
    tcase_add_loop_test(tests, an_exported_program_makes_the_same_tree, 0, 2);
    tcase_add_loop_test(tests, random_calls_agree_with_the_kernel, 0, 4);
}
