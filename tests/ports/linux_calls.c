/* A file system on the VFS with the calls that Linux adds to POSIX's, and switches that break them.
 * It lives in memory and is saved as one sector: after every call, or only when it is synced. */
#include <sundew/sundew.h>
#include <sundew/vfs.h>

#include <errno.h>
#include <string.h>

enum {
    SECTOR = 4096,
    ROOT = 1,
    INODES = 9,
    NAMES = 48,
    NAME_SIZE = 4,
    FILE_SIZE = 128,
    XATTRS = 2
};

struct xattr {
    char name[12]; /* Empty: the slot is free. */
    uint8_t size;
    char value[100];
};

struct inode {
    struct sundew_stat stat;
    char data[FILE_SIZE]; /* Zero past the end. */
    struct xattr xattrs[XATTRS];
};

struct name {
    uint8_t directory; /* 0: the slot is free. */
    uint8_t inode;
    char text[NAME_SIZE + 1];
};

union image {
    struct {
        struct inode inodes[INODES];
        struct name names[NAMES];
    };
    char sector[SECTOR];
};
_Static_assert(sizeof(union image) == SECTOR, "a save is atomic");

/* clang-format off */
#define BUGS(X) \
    X(punch_in_two_steps) \
    X(zero_range_not_saved) \
    X(zero_range_ignores_keep_size) \
    X(exchange_in_two_steps) \
    X(noreplace_links_and_unlinks) \
    X(xattr_replaced_in_two_steps) \
    X(xattr_removal_not_saved) \
    X(fsync_omits_xattrs) \
    X(unmount_drops_xattrs) \
    X(lists_absent_xattr) \
    X(xattr_never_shrinks) \
    X(rename_drops_xattrs) \
    X(direct_write_is_dropped) \
    X(mapped_write_is_dropped) \
    X(msync_saves_nothing) \
    /* The end of the switches. */
/* clang-format on */
#define DECLARE(name) static bool name;
#define DESCRIBE(name) {#name, "", &(name), 0, NULL},
BUGS(DECLARE)
static const struct sundew_bug bugs[] = {BUGS(DESCRIBE){0}};

static long defers;
static long has_direct;
static long has_mappings;
static const struct sundew_option options[] = {
    {"durable", "when a call is saved", &defers, "return|sync", 0, 0, NULL},
    {"direct", "whether it has O_DIRECT", &has_direct, "off|on", 0, 0, NULL},
    {"mappings", "whether it has shared mappings", &has_mappings, "off|on", 0, 0, NULL},
    {0}};
static const struct sundew_variant variants[] = {
    {"deferred", "Saves only when it is synced", {"durable=sync"}},
    {"direct", "With O_DIRECT", {"direct=on"}},
    {"future", "It cannot be opened", {"direct=on", "durable=never"}},
    {0}};

static union image live; /* Its address is the lock of all. */
static bool is_in_use[INODES];
static bool is_new[INODES]; /* It was made after the last save. */

static void save(void)
{
    sundew_write_fua(0, &live, SECTOR);
    memset(is_new, false, sizeof is_new);
}

static struct inode *enter(const struct vfs_inode *inode)
{
    sundew_lock(&live);
    return &live.inodes[inode->stat.inode];
}

static int leave(int result)
{
    sundew_unlock(&live);
    return result;
}

static void publish(const struct vfs_inode *inode)
{
    live.inodes[inode->stat.inode].stat = inode->stat;
}

/* Leaves a call that has changed something. */
static int finish(const struct vfs_inode *inode)
{
    publish(inode);
    if (!defers)
        save();
    return leave(0);
}

static struct name *find(const struct vfs_inode *directory, struct vfs_name wanted)
{
    for (struct name *name = live.names; name < live.names + NAMES; name++) {
        if (name->directory == directory->stat.inode && strlen(name->text) == wanted.length &&
            memcmp(name->text, wanted.text, wanted.length) == 0)
            return name;
    }
    return NULL;
}

static void count_links(const struct vfs_entry *entry, struct vfs_inode *inode, int change)
{
    bool is_directory = inode->stat.type == SUNDEW_DIRECTORY;
    inode->stat.links += (uint32_t)(is_directory ? 2 * change : change);
    entry->directory->stat.links += (uint32_t)(is_directory ? change : 0);
    publish(inode);
    publish(entry->directory);
}

static void add_name(const struct vfs_entry *entry, struct vfs_inode *inode)
{
    struct name *name = live.names;
    while (name->directory)
        name++;
    *name = (struct name){(uint8_t)entry->directory->stat.inode, (uint8_t)inode->stat.inode, ""};
    memcpy(name->text, entry->name.text, entry->name.length);
    count_links(entry, inode, 1);
}

static void remove_name(const struct vfs_entry *entry)
{
    find(entry->directory, entry->name)->directory = 0;
    count_links(entry, entry->inode, -1);
}

static bool has_names(const struct vfs_inode *directory)
{
    for (size_t i = 0; i < NAMES; i++) {
        if (live.names[i].directory == directory->stat.inode)
            return true;
    }
    return false;
}

static int load(struct vfs_inode *inode)
{
    inode->stat = enter(inode)->stat;
    return leave(0);
}

static void evict(struct vfs_inode *inode)
{
    enter(inode);
    is_in_use[inode->stat.inode] = inode->stat.links > 0;
    leave(0);
}

static int lookup(struct vfs_inode *directory, struct vfs_name wanted, uint64_t *number)
{
    enter(directory);
    const struct name *name = find(directory, wanted);
    *number = name ? name->inode : 0;
    return leave(name ? 0 : -ENOENT);
}

static int list(struct vfs_inode *directory, sundew_emit *emit, void *context)
{
    enter(directory);
    for (const struct name *name = live.names; name < live.names + NAMES; name++) {
        if (name->directory == directory->stat.inode)
            emit(context, name->text, strlen(name->text));
    }
    return leave(0);
}

static int create(const struct vfs_entry *entry, const char *target)
{
    if (target && strlen(target) > FILE_SIZE)
        return -ENAMETOOLONG;
    enter(entry->directory);
    size_t number = ROOT;
    while (number < INODES && is_in_use[number])
        number++;
    if (number == INODES)
        return leave(-ENOSPC);
    is_in_use[number] = is_new[number] = true;
    memset(&live.inodes[number], 0, sizeof *live.inodes);
    entry->inode->stat.inode = number;
    if (target) {
        entry->inode->stat.size = strlen(target);
        memcpy(live.inodes[number].data, target, entry->inode->stat.size);
    }
    add_name(entry, entry->inode);
    return finish(entry->inode);
}

static int link_name(const struct vfs_entry *entry)
{
    enter(entry->inode);
    add_name(entry, entry->inode);
    return finish(entry->inode);
}

static int unlink_name(const struct vfs_entry *entry)
{
    enter(entry->inode);
    if (has_names(entry->inode))
        return leave(-ENOTEMPTY);
    remove_name(entry);
    return finish(entry->inode);
}

static int rename_name(const struct vfs_entry *from, const struct vfs_entry *to)
{
    enter(from->inode);
    if (to->inode && has_names(to->inode))
        return leave(-ENOTEMPTY);
    if (to->inode)
        remove_name(to);
    remove_name(from);
    add_name(to, from->inode);
    if (rename_drops_xattrs)
        memset(live.inodes[from->inode->stat.inode].xattrs, 0, sizeof live.inodes->xattrs);
    return finish(from->inode);
}

static int64_t read_file(struct vfs_inode *inode, void *buffer, size_t size, uint64_t offset)
{
    memcpy(buffer, enter(inode)->data + offset, size);
    return leave((int)size);
}

static void grow(struct vfs_inode *inode, uint64_t size)
{
    if (size > inode->stat.size)
        inode->stat.size = size;
}

static int64_t write_file(struct vfs_inode *inode, const void *data, size_t size, uint64_t offset)
{
    memcpy(enter(inode)->data + offset, data, size);
    grow(inode, offset + size);
    finish(inode);
    return (int64_t)size;
}

static int truncate_file(struct vfs_inode *inode, uint64_t size)
{
    memset(enter(inode)->data + size, 0, FILE_SIZE - size);
    inode->stat.size = size;
    return finish(inode);
}

static int allocate(struct vfs_inode *inode, uint64_t offset, uint64_t length, bool keep_size)
{
    enter(inode);
    grow(inode, keep_size ? 0 : offset + length);
    return finish(inode);
}

static int change_mode(struct vfs_inode *inode, uint32_t mode)
{
    enter(inode);
    inode->stat.mode = mode;
    return finish(inode);
}

static int sync_all(void)
{
    sundew_lock(&live);
    save();
    return leave(0);
}

/* It saves everything, except that fdatasync leaves the file's attributes as they were saved. */
static int sync_file(struct vfs_inode *inode, bool data_only)
{
    static union image saved;
    struct inode *file = enter(inode);
    struct inode kept = *file;
    if ((data_only || fsync_omits_xattrs) && !is_new[inode->stat.inode]) {
        sundew_read(0, &saved, SECTOR);
        memcpy(file->xattrs, saved.inodes[inode->stat.inode].xattrs, sizeof file->xattrs);
    }
    save();
    *file = kept;
    return leave(0);
}

static int punch_hole(struct vfs_inode *inode, uint64_t offset, uint64_t length)
{
    char *data = enter(inode)->data;
    if (punch_in_two_steps) {
        memset(data + offset, 0, length / 2);
        save();
    }
    memset(data + offset, 0, length);
    return finish(inode);
}

static int zero_range(struct vfs_inode *inode, uint64_t offset, uint64_t length, bool keep_size)
{
    memset(enter(inode)->data + offset, 0, length);
    if (!keep_size || zero_range_ignores_keep_size)
        grow(inode, offset + length);
    if (!zero_range_not_saved)
        return finish(inode);
    publish(inode);
    return leave(0);
}

static int exchange(const struct vfs_entry *first, const struct vfs_entry *second)
{
    enter(first->inode);
    remove_name(first);
    remove_name(second);
    add_name(second, first->inode);
    if (exchange_in_two_steps)
        save();
    add_name(first, second->inode);
    return finish(first->inode);
}

static int rename_noreplace(const char *old_path, const char *new_path)
{
    if (noreplace_links_and_unlinks && vfs_link(old_path, new_path) == 0)
        return vfs_unlink(old_path);
    return vfs_rename_noreplace(old_path, new_path);
}

static struct xattr *find_xattr(struct inode *file, const char *name)
{
    for (struct xattr *xattr = file->xattrs; xattr < file->xattrs + XATTRS; xattr++) {
        if (strcmp(xattr->name, name) == 0)
            return xattr;
    }
    return NULL;
}

static int set_xattr(struct vfs_inode *inode, const char *name, const void *value, size_t size,
                     unsigned flags)
{
    struct inode *file = enter(inode);
    struct xattr *xattr = find_xattr(file, name);
    if (flags & (xattr ? SUNDEW_XATTR_CREATE : SUNDEW_XATTR_REPLACE))
        return leave(xattr ? -EEXIST : -ENODATA);
    if (xattr && xattr_replaced_in_two_steps) {
        xattr->name[0] = '\0';
        save();
    }
    xattr = xattr ? xattr : find_xattr(file, "");
    if (!xattr || strlen(name) >= sizeof xattr->name || size > sizeof xattr->value)
        return leave(-ENOSPC);
    memcpy(xattr->name, name, strlen(name) + 1);
    memcpy(xattr->value, value, size);
    if (!xattr_never_shrinks || size > xattr->size)
        xattr->size = (uint8_t)size;
    return finish(inode);
}

static int remove_xattr(struct vfs_inode *inode, const char *name)
{
    struct xattr *xattr = find_xattr(enter(inode), name);
    if (!xattr)
        return leave(-ENODATA);
    xattr->name[0] = '\0';
    return xattr_removal_not_saved ? leave(0) : finish(inode);
}

static int64_t get_xattr(struct vfs_inode *inode, const char *name, void *buffer, size_t size)
{
    const struct xattr *xattr = find_xattr(enter(inode), name);
    if (!xattr || xattr->size > size)
        return leave(xattr ? -ERANGE : -ENODATA);
    memcpy(buffer, xattr->value, xattr->size);
    return leave(xattr->size);
}

static int list_xattrs(struct vfs_inode *inode, sundew_emit *emit, void *context)
{
    const struct inode *file = enter(inode);
    for (const struct xattr *xattr = file->xattrs; xattr < file->xattrs + XATTRS; xattr++) {
        if (xattr->name[0])
            emit(context, xattr->name, strlen(xattr->name));
    }
    emit(context, "security.label", 14); /* Sundew never asks for this one. */
    if (lists_absent_xattr && file->xattrs->name[0])
        emit(context, "user.c", 6);
    return leave(0);
}

static const struct vfs_operations operations = {
    .name_max = NAME_SIZE,
    .size_max = FILE_SIZE,
    .load = load,
    .evict = evict,
    .lookup = lookup,
    .readdir = list,
    .create = create,
    .link = link_name,
    .unlink = unlink_name,
    .rmdir = unlink_name,
    .rename = rename_name,
    .read = read_file,
    .write = write_file,
    .fallocate = allocate,
    .truncate = truncate_file,
    .chmod = change_mode,
    .fsync = sync_file,
    .sync = sync_all,
    .punch_hole = punch_hole,
    .zero_range = zero_range,
    .exchange = exchange,
    .set_xattr = set_xattr,
    .remove_xattr = remove_xattr,
    .get_xattr = get_xattr,
    .list_xattrs = list_xattrs,
};

static int mkfs(void *device, size_t size)
{
    (void)device, (void)size;
    static const struct sundew_stat root = {
        .type = SUNDEW_DIRECTORY, .links = 2, .inode = ROOT, .mode = 0755};
    live.inodes[ROOT].stat = root;
    save();
    return 0;
}

static int mount(void *device, size_t size)
{
    (void)device, (void)size;
    sundew_read(0, &live, SECTOR);
    for (size_t i = ROOT; i < INODES; i++)
        is_in_use[i] = live.inodes[i].stat.links > 0;
    return vfs_mount(&operations, ROOT);
}

static int unmount(void)
{
    vfs_unmount();
    for (size_t i = 0; unmount_drops_xattrs && i < INODES; i++)
        memset(live.inodes[i].xattrs, 0, sizeof live.inodes[i].xattrs);
    return defers || unmount_drops_xattrs ? sync_all() : 0;
}

static int64_t write_direct(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    if (offset % SECTOR || size % SECTOR)
        return -EINVAL;
    if (direct_write_is_dropped && offset == 0 && size > 0)
        return FILE_SIZE;
    return vfs_write(file, data, size, offset);
}

/* The descriptor may append, so all is written anew. That is atomic only under durable=sync. */
static int64_t write_mapped(sundew_handle file, const void *data, size_t size, uint64_t offset)
{
    char bytes[FILE_SIZE];
    size_t file_size = (size_t)vfs_read(file, bytes, sizeof bytes, 0);
    if (size == 0 || offset + size > file_size)
        sundew_error("a store beyond the end of the file");
    if (!mapped_write_is_dropped)
        memcpy(bytes + offset, data, size);
    vfs_truncate(file, 0);
    vfs_write(file, bytes, file_size, 0);
    return (int64_t)size;
}

static int sync_mapped(sundew_handle file, uint64_t offset, uint64_t length)
{
    (void)offset, (void)length;
    return msync_saves_nothing ? 0 : vfs_fsync(file, true);
}

static int configure(struct sundew_config *config)
{
    config->contract = defers ? "fsync" : "atomic-data";
    static const char *const absent[2][2] = {
        {"write_direct write_mapped sync_mapped", "write_direct"}, {"write_mapped sync_mapped"}};
    config->absent_functions = absent[has_direct][has_mappings];
    return 0;
}

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .name = "linux-calls",
    .config = {.models = "block",
               .device_size = SECTOR,
               .sector_size = SECTOR,
               .name_max = NAME_SIZE,
               .file_max = INODES - ROOT - 1,
               .size_max = FILE_SIZE},
    .options = options,
    .bugs = bugs,
    .configure = configure,
    .mkfs = mkfs,
    .mount = mount,
    .unmount = unmount,
    .punch_hole = vfs_punch_hole,
    .zero_range = vfs_zero_range,
    .rename_exchange = vfs_rename_exchange,
    .rename_noreplace = rename_noreplace,
    .set_xattr = vfs_set_xattr,
    .remove_xattr = vfs_remove_xattr,
    .get_xattr = vfs_get_xattr,
    .list_xattrs = vfs_list_xattrs,
    .write_direct = write_direct,
    .write_mapped = write_mapped,
    .sync_mapped = sync_mapped,
    .variants = variants,
    SUNDEW_VFS_CALLS,
};
