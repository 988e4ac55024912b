/* fsimpl/pmfs/directory.c: directories, which are files of chained records.
 *
 * A name is written where no reader looks: in a record's slack, an empty record or a new block.
 * Only the one field that then reveals it needs an undo entry. */
#include "design.h"

static size_t record_size(size_t name_length)
{
    return (sizeof(struct record) + name_length + 3) / 4 * 4;
}

static size_t bytes_per_block(void)
{
    return (size_t)options.directory_bytes / 4 * 4;
}

static struct record *record_after(struct record *record, size_t bytes)
{
    return (struct record *)((char *)record + bytes);
}

/* ---- Reading ---- */

/* Stands before the first record of block `next_block` until the first advance. */
struct cursor {
    const struct inode *directory;
    uint64_t next_block;
    struct record *record;
    struct record *previous; /* In the same block, or NULL. */
    size_t left;             /* Bytes of the block that follow the record. */
    int error;
};

/* False at the end of the directory, and on an error. */
static bool advance(struct cursor *cursor)
{
    struct record *record;
    size_t left = cursor->left;
    if (left) {
        cursor->previous = cursor->record;
        record = record_after(cursor->record, cursor->record->length);
    } else if (cursor->next_block < cursor->directory->size / BLOCK_SIZE) {
        cursor->previous = NULL;
        record = (struct record *)tree_find(cursor->directory, cursor->next_block++);
        left = bytes_per_block();
    } else {
        return false;
    }

    size_t length = record ? record->length : 0;
    if (length < sizeof *record || length > left) {
        cursor->error = -EIO;
        return false;
    }
    cursor->record = record;
    cursor->left = left - length;
    return true;
}

static int seek(struct cursor *cursor, struct vfs_name name)
{
    while (advance(cursor)) {
        const struct record *record = cursor->record;
        if (record->inode && record->name_length == name.length &&
            memcmp(record->name, name.text, name.length) == 0)
            return 0;
    }
    return cursor->error ? cursor->error : -ENOENT;
}

int directory_find(const struct inode *directory, struct vfs_name name, struct record **result)
{
    struct cursor cursor = {.directory = directory};
    int error = seek(&cursor, name);
    *result = cursor.record;
    return error;
}

int directory_list(const struct inode *directory, sundew_emit *emit, void *context)
{
    struct cursor cursor = {.directory = directory};
    while (advance(&cursor)) {
        if (cursor.record->inode)
            emit(context, cursor.record->name, cursor.record->name_length);
    }
    return cursor.error;
}

int directory_require_empty(const struct inode *directory)
{
    struct cursor cursor = {.directory = directory};
    unsigned names = 0;
    while (advance(&cursor)) {
        if (cursor.record->inode && ++names > 2) /* "." and ".." are always there. */
            return -ENOTEMPTY;
    }
    return cursor.error;
}

bool directory_contains(const struct inode *directory, uint64_t number)
{
    struct cursor cursor = {.directory = directory};
    bool found = false;
    while (!found && advance(&cursor))
        found = cursor.record->inode == number;
    return found;
}

struct record *directory_dotdot(const struct inode *directory)
{
    return record_after((struct record *)tree_find(directory, 0), record_size(1));
}

/* ---- Changing ---- */

SUNDEW_HELPER void write_name(struct record *record, struct vfs_name name, uint64_t number)
{
    record->inode = number;
    record->name_length = (uint8_t)name.length;
    memcpy(record->name, name.text, name.length);
    sundew_flush(record, record_size(name.length));
}

SUNDEW_HELPER void log_number(struct transaction *transaction, struct record *record)
{
    journal_log(transaction, record, sizeof record->inode);
}

SUNDEW_HELPER void log_length(struct transaction *transaction, struct record *record)
{
    journal_log(transaction, &record->length, sizeof record->length);
}

void directory_format(char *block, uint64_t self, uint64_t parent)
{
    sundew_label(block, BLOCK_SIZE, "directory");
    struct record *dot = (struct record *)block;
    dot->length = (uint16_t)record_size(1);
    write_name(dot, (struct vfs_name){".", 1}, self);

    struct record *dotdot = record_after(dot, record_size(1));
    dotdot->length = (uint16_t)(bytes_per_block() - record_size(1));
    write_name(dotdot, (struct vfs_name){"..", 2}, parent);
}

/* Leaves the cursor on a record that can take `size` more bytes, if there is one. */
static bool seek_room(struct cursor *cursor, size_t size)
{
    if (design.append_only_directories)
        cursor->next_block = cursor->directory->size / BLOCK_SIZE - 1;
    while (advance(cursor)) {
        const struct record *record = cursor->record;
        if (design.append_only_directories && cursor->left)
            continue;
        if (record->length >= size + (record->inode ? record_size(record->name_length) : 0))
            return true;
    }
    return false;
}

/* Returns a record made of the given one, if that is empty, or else of its slack. */
static struct record *claim(struct transaction *transaction, struct record *record)
{
    if (!record->inode) {
        log_number(transaction, record);
        return record;
    }
    size_t kept = record_size(record->name_length);
    struct record *slack = record_after(record, kept);
    log_length(transaction, record);
    slack->length = (uint16_t)(record->length - kept);
    record->length = (uint16_t)kept;
    return slack;
}

/* Returns the new block's only record, or NULL if the device is full. */
static struct record *add_block(struct transaction *transaction, struct inode *directory)
{
    uint64_t index = directory->size / BLOCK_SIZE;
    if (tree_allocate(transaction, directory, index, index, FILL_HOLES))
        return NULL;
    directory->size += BLOCK_SIZE;

    struct record *record = (struct record *)tree_find(directory, index);
    sundew_label(record, BLOCK_SIZE, "directory");
    record->inode = 0;
    record->length = (uint16_t)bytes_per_block();
    return record;
}

int directory_add(struct transaction *transaction, struct inode *directory, struct vfs_name name,
                  uint64_t number)
{
    struct cursor cursor = {.directory = directory};
    bool has_room = seek_room(&cursor, record_size(name.length));
    if (cursor.error)
        return cursor.error;

    journal_log_core(transaction, directory);
    struct record *record =
        has_room ? claim(transaction, cursor.record) : add_block(transaction, directory);
    if (!record)
        return -ENOSPC;
    write_name(record, name, number);
    directory->times = both_times(sundew_now());
    return 0;
}

int directory_replace(struct transaction *transaction, struct inode *directory,
                      struct vfs_name name, uint64_t number)
{
    struct record *record;
    int error = directory_find(directory, name, &record);
    if (error)
        return error;

    log_number(transaction, record);
    record->inode = number;
    journal_log_core(transaction, directory);
    directory->times = both_times(sundew_now());
    return 0;
}

int directory_remove(struct transaction *transaction, struct inode *directory, struct vfs_name name)
{
    struct cursor cursor = {.directory = directory};
    int error = seek(&cursor, name);
    if (error)
        return error;

    if (cursor.previous && !design.append_only_directories) {
        log_length(transaction, cursor.previous);
        cursor.previous->length = (uint16_t)(cursor.previous->length + cursor.record->length);
    } else {
        log_number(transaction, cursor.record);
        cursor.record->inode = 0;
    }
    journal_log_core(transaction, directory);
    directory->times = both_times(sundew_now());
    return 0;
}
