/* scaffold: a small file system that commits by shadow paging.
 *
 * All metadata fits in one table, of which the device holds two. A call edits a copy of the current
 * table, makes that durable, and then switches tables atomically. File data is never overwritten in
 * place. So a crash leaves either table whole, and mounting needs no recovery. Sundew's VFS walks
 * paths and chooses errors.
 *
 * It serves one call at a time. Nothing locks the table, so `--threads` finds a race. It ignores
 * the device's errors, so `--faults` finds lost data. */
#include <sundew/sundew.h>
#include <sundew/vfs.h>

#include <errno.h>
#include <string.h>

enum {
    BLOCK = 4096,
    BLOCKS = 96,
    FILE_BLOCKS = 16,
    INODES = 24,
    NAMES = 32,
    NAME_LIMIT = 29,
    ROOT = 1
};

struct inode {
    uint32_t size;
    uint16_t mode;
    uint8_t type;                /* 0: free. */
    uint8_t blocks[FILE_BLOCKS]; /* 0: a hole. Bytes past the size are zero. */
};

struct name {
    uint8_t directory;
    uint8_t inode; /* 0: free. */
    uint8_t length;
    char text[NAME_LIMIT];
};

struct table {
    struct inode inodes[INODES];
    struct name names[NAMES];
};

static const struct table empty_table = {.inodes[ROOT] = {.mode = 0755, .type = SUNDEW_DIRECTORY}};
static bool is_cached[INODES]; /* An unlinked file lives on while it is open. */

#include "storage-x86.inc"

#include "blocks-x86.inc"

/* ---- Inodes and names ---- */

static uint32_t count_links(const struct table *table, uint64_t number)
{
    uint32_t links = number == ROOT;
    for (const struct name *name = table->names; name < table->names + NAMES; name++)
        links += name->inode == number;
    if (links == 0 || table->inodes[number].type != SUNDEW_DIRECTORY)
        return links;
    for (const struct name *name = table->names; name < table->names + NAMES; name++)
        links += name->inode && name->directory == number &&
                 table->inodes[name->inode].type == SUNDEW_DIRECTORY;
    return links + 1;
}

/* Brings the VFS's copy of the inode up to date. */
static int load(struct vfs_inode *cached)
{
    const struct inode *inode = &current()->inodes[cached->stat.inode];
    cached->stat.type = inode->type;
    cached->stat.size = inode->size;
    cached->stat.mode = inode->mode;
    cached->stat.links = count_links(current(), cached->stat.inode);
    is_cached[cached->stat.inode] = true;
    return 0;
}

static void evict(struct vfs_inode *cached)
{
    is_cached[cached->stat.inode] = false;
}

/* Nothing records that an inode or a block is free: it is when nothing refers to it. */
static bool is_live(uint64_t number)
{
    return current()->inodes[number].type &&
           (is_cached[number] || count_links(current(), number) > 0);
}

static struct name *find(struct table *table, const struct vfs_inode *directory,
                         struct vfs_name wanted)
{
    for (struct name *name = table->names; name < table->names + NAMES; name++) {
        if (name->inode && name->directory == directory->stat.inode &&
            name->length == wanted.length && memcmp(name->text, wanted.text, wanted.length) == 0)
            return name;
    }
    return NULL;
}

static int lookup(struct vfs_inode *directory, struct vfs_name wanted, uint64_t *number)
{
    const struct name *name = find(current(), directory, wanted);
    *number = name ? name->inode : 0;
    return name ? 0 : -ENOENT;
}

static int list(struct vfs_inode *directory, sundew_emit *emit, void *context)
{
    const struct name *names = current()->names;
    for (const struct name *name = names; name < names + NAMES; name++) {
        if (name->inode && name->directory == directory->stat.inode)
            emit(context, name->text, name->length);
    }
    return 0;
}

static int add_name(struct table *table, const struct vfs_entry *entry, uint64_t number)
{
    for (struct name *name = table->names; name < table->names + NAMES; name++) {
        if (name->inode == 0) {
            *name = (struct name){(uint8_t)entry->directory->stat.inode, (uint8_t)number,
                                  (uint8_t)entry->name.length, ""};
            memcpy(name->text, entry->name.text, entry->name.length);
            return 0;
        }
    }
    return -ENOSPC;
}

static int drop_name(struct table *table, const struct vfs_entry *entry)
{
    for (const struct name *name = table->names; name < table->names + NAMES; name++) {
        if (name->inode && name->directory == entry->inode->stat.inode)
            return -ENOTEMPTY;
    }
    find(table, entry->directory, entry->name)->inode = 0;
    return 0;
}

static void refresh(const struct vfs_entry *entry)
{
    load(entry->directory);
    if (entry->inode)
        load(entry->inode);
}

/* Ends a call that changes the entry. */
static int finish(const struct vfs_entry *entry, int error)
{
    if (error)
        return error;
    commit();
    refresh(entry);
    return 0;
}

/* ---- File data ---- */

static void mark_blocks(bool used[BLOCKS])
{
    for (uint64_t number = ROOT; number < INODES; number++) {
        for (size_t i = is_live(number) ? FILE_BLOCKS : 0; i-- > 0;)
            used[current()->inodes[number].blocks[i]] = true;
    }
}

/* Gives each block in the range a new copy that holds the data, or zeros if there is none. */
static int replace(struct inode *inode, const char *data, size_t size, uint64_t offset)
{
    bool used[BLOCKS] = {true};
    mark_blocks(used);
    for (size_t done = 0, step, fresh = 0; done < size; done += step) {
        uint8_t *slot = &inode->blocks[(offset + done) / BLOCK];
        size_t start = (offset + done) % BLOCK;
        step = size - done < BLOCK - start ? size - done : BLOCK - start;
        while (++fresh < BLOCKS && used[fresh])
            continue;
        if (fresh == BLOCKS)
            return -ENOSPC;
        uint8_t *block = fresh_block(fresh);
        if (*slot)
            read_block(*slot, block, BLOCK, 0);
        else
            memset(block, 0, BLOCK);
        if (data)
            memcpy(block + start, data + done, step);
        else
            memset(block + start, 0, step);
        store_block(fresh);
        *slot = (uint8_t)fresh;
    }
    return 0;
}

static int64_t read_data(struct vfs_inode *cached, void *buffer, size_t size, uint64_t offset)
{
    const struct inode *inode = &current()->inodes[cached->stat.inode];
    for (size_t done = 0, step; done < size; done += step) {
        uint8_t block = inode->blocks[(offset + done) / BLOCK];
        size_t start = (offset + done) % BLOCK;
        step = size - done < BLOCK - start ? size - done : BLOCK - start;
        if (block)
            read_block(block, (char *)buffer + done, step, start);
        else
            memset((char *)buffer + done, 0, step);
    }
    return (int64_t)size;
}

static int64_t write_data(struct vfs_inode *cached, const void *data, size_t size, uint64_t offset)
{
    struct inode *inode = &begin()->inodes[cached->stat.inode];
    int error = replace(inode, data, size, offset);
    if (error)
        return error;
    if (inode->size < offset + size)
        inode->size = (uint32_t)(offset + size);
    commit();
    load(cached);
    return (int64_t)size;
}

static int resize(struct vfs_inode *cached, uint64_t size)
{
    struct inode *inode = &begin()->inodes[cached->stat.inode];
    bool cuts_a_block = size < inode->size && size % BLOCK != 0 && inode->blocks[size / BLOCK];
    int error = cuts_a_block ? replace(inode, NULL, BLOCK - size % BLOCK, size) : 0;
    if (error)
        return error;
    for (uint64_t i = (size + BLOCK - 1) / BLOCK; i < FILE_BLOCKS; i++)
        inode->blocks[i] = 0;
    inode->size = (uint32_t)size;
    commit();
    return load(cached);
}

/* Every write takes new blocks, so there is nothing to reserve. */
static int allocate(struct vfs_inode *cached, uint64_t offset, uint64_t length, bool keep_size)
{
    return keep_size || offset + length <= cached->stat.size ? 0 : resize(cached, offset + length);
}

/* ---- The other calls ---- */

static int create(const struct vfs_entry *entry, const char *target)
{
    uint64_t number = ROOT;
    while (is_live(number)) {
        if (++number == INODES)
            return -ENOSPC;
    }
    struct table *table = begin();
    struct inode *inode = &table->inodes[number];
    *inode = (struct inode){.size = target ? (uint32_t)strlen(target) : 0,
                            .mode = (uint16_t)entry->inode->stat.mode,
                            .type = (uint8_t)entry->inode->stat.type};
    entry->inode->stat.inode = number;
    int error = target ? replace(inode, target, inode->size, 0) : 0;
    return finish(entry, error ? error : add_name(table, entry, number));
}

static int add_link(const struct vfs_entry *entry)
{
    return finish(entry, add_name(begin(), entry, entry->inode->stat.inode));
}

static int remove_link(const struct vfs_entry *entry)
{
    return finish(entry, drop_name(begin(), entry));
}

static int move(const struct vfs_entry *from, const struct vfs_entry *to)
{
    struct table *table = begin();
    int error = to->inode ? drop_name(table, to) : 0;
    find(table, from->directory, from->name)->inode = 0;
    error = finish(to, error ? error : add_name(table, to, from->inode->stat.inode));
    refresh(from);
    return error;
}

static int set_mode(struct vfs_inode *cached, uint32_t mode)
{
    begin()->inodes[cached->stat.inode].mode = (uint16_t)mode;
    commit();
    return load(cached);
}

/* Lets Sundew find leaks. */
static int report_space(struct sundew_space *space)
{
    bool used[BLOCKS] = {true};
    mark_blocks(used);
    for (size_t i = 0; i < BLOCKS; i++)
        space->free += used[i] ? 0 : BLOCK;
    return 0;
}

static int mount(void *memory, size_t size)
{
    static const struct vfs_operations operations = {
        .name_max = NAME_LIMIT,
        .size_max = FILE_BLOCKS * BLOCK,
        .load = load,
        .evict = evict,
        .lookup = lookup,
        .readdir = list,
        .create = create,
        .link = add_link,
        .unlink = remove_link,
        .rmdir = remove_link,
        .rename = move,
        .read = read_data,
        .write = write_data,
        .truncate = resize,
        .fallocate = allocate,
        .chmod = set_mode,
    };
    int error = attach(memory, size);
    return error ? error : vfs_mount(&operations, ROOT);
}

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .name = "scaffold",
    .summary = "A small file system that commits by shadow paging.",
    .config = {.contract = "atomic-data",
               .models = MODELS,
               .device_size = TABLES_END + BLOCKS * BLOCK,
               .blank = 0xa5,
               .name_max = NAME_LIMIT,
               .file_max = INODES - ROOT - 1,
               .size_max = FILE_BLOCKS * BLOCK},
    .mkfs = make_with_data,
    .mount = mount,
    .space = report_space,
    SUNDEW_VFS_CALLS,
};
