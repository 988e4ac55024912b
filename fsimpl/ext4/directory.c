/* fsimpl/ext4/directory.c: a directory's entries. It never shrinks, and stores no "." or "..". */
#include "ext4.h"

/* An entry that exists. */
struct found {
    struct buffer *buffer;
    uint8_t *tag;
    struct directory_entry *entry;
};

static uint32_t block_count(const struct inode *directory)
{
    return (uint32_t)(directory->stat->size / BLOCK_SIZE);
}

static struct buffer *read_block(struct inode *directory, uint32_t index)
{
    uint32_t pointer = map_get(directory, index);
    if (!is_written(pointer))
        sundew_error("directory %u has a hole", (uint32_t)directory->stat->inode);
    struct buffer *buffer = buffer_read(pointer);
    if (((struct directory_block *)buffer->bytes)->end > SLOTS_PER_BLOCK)
        sundew_error("block %u is no directory block", pointer);
    return buffer;
}

static struct directory_block *block_in(struct buffer *buffer)
{
    return (struct directory_block *)buffer->bytes;
}

static struct directory_entry *entry_at(struct directory_block *block, size_t slot)
{
    return (struct directory_entry *)&block->slots[slot * SLOT_SIZE];
}

static uint32_t slots_for(struct vfs_name name)
{
    return (uint32_t)DIVIDE_UP(offsetof(struct directory_entry, name) + name.length, SLOT_SIZE);
}

static uint8_t tag_for(struct vfs_name name)
{
    uint32_t hash = sundew_crc32c(0, name.text, name.length);
    return (uint8_t)(TAG_FIRST_HASH + hash % (UINT8_MAX + 1 - TAG_FIRST_HASH));
}

static bool find(struct inode *directory, struct vfs_name name, struct found *found)
{
    uint8_t wanted = tag_for(name);
    for (uint32_t index = 0, count = block_count(directory); index < count; index++) {
        struct buffer *buffer = read_block(directory, index);
        struct directory_block *block = block_in(buffer);
        uint8_t *end = block->tags + block->end;
        for (uint8_t *tag = block->tags; (tag = memchr(tag, wanted, (size_t)(end - tag))); tag++) {
            struct directory_entry *entry = entry_at(block, (size_t)(tag - block->tags));
            if (entry->length == name.length && memcmp(entry->name, name.text, name.length) == 0) {
                *found = (struct found){buffer, tag, entry};
                return true;
            }
        }
    }
    return false;
}

int directory_lookup(struct vfs_inode *node, struct vfs_name name, uint64_t *number)
{
    struct found found;
    if (!find(inode_of(node), name, &found))
        return -ENOENT;
    *number = found.entry->inode;
    return 0;
}

int directory_list(struct vfs_inode *node, sundew_emit *emit, void *context)
{
    struct inode *directory = inode_of(node);
    for (uint32_t index = 0, count = block_count(directory); index < count; index++) {
        struct directory_block *block = block_in(read_block(directory, index));
        for (uint32_t slot = 0; slot < block->end; slot++) {
            const struct directory_entry *entry = entry_at(block, slot);
            if (block->tags[slot] >= TAG_FIRST_HASH)
                emit(context, entry->name, entry->length);
        }
    }
    return 0;
}

static void note_entry(void *is_empty, const char *name, size_t length)
{
    (void)name;
    (void)length;
    *(bool *)is_empty = false;
}

bool directory_is_empty(struct vfs_inode *node)
{
    bool is_empty = true;
    directory_list(node, note_entry, &is_empty);
    return is_empty;
}

void directory_grow(struct inode *directory)
{
    uint32_t block = block_allocate(directory, "directory");
    journal_dirty(buffer_zeroed(block));
    map_set(directory, block_count(directory), block);
    directory->stat->size += BLOCK_SIZE;
    inode_raise_disksize(directory, directory->stat->size);
}

struct place directory_find_room(const struct vfs_entry *entry)
{
    static const uint8_t free_run[SLOTS_PER_BLOCK] = {TAG_FREE};
    struct inode *directory = inode_of(entry->directory);
    uint32_t needed = slots_for(entry->name);
    uint32_t count = block_count(directory);
    for (uint32_t index = 0; index < count; index++) {
        const uint8_t *tags = block_in(read_block(directory, index))->tags;
        const uint8_t *end = tags + SLOTS_PER_BLOCK - (needed - 1);
        for (const uint8_t *tag = tags; (tag = memchr(tag, TAG_FREE, (size_t)(end - tag))); tag++) {
            if (memcmp(tag, free_run, needed) == 0)
                return (struct place){index, (uint32_t)(tag - tags), 0};
        }
    }
    return (struct place){count, 0, 1 + map_cost(directory, count)};
}

static void record_change(struct inode *directory, struct buffer *buffer)
{
    journal_dirty(buffer);
    inode_touch(directory);
}

void directory_add(const struct vfs_entry *entry, struct place place, uint64_t number)
{
    struct inode *directory = inode_of(entry->directory);
    if (place.cost > 0)
        directory_grow(directory);
    struct buffer *buffer = read_block(directory, place.index);
    struct directory_block *block = block_in(buffer);
    uint32_t slots = slots_for(entry->name);
    memset(&block->tags[place.slot], TAG_CONTINUED, slots);
    block->tags[place.slot] = tag_for(entry->name);
    block->end = MAX(block->end, place.slot + slots);

    struct directory_entry *added = entry_at(block, place.slot);
    added->inode = (uint32_t)number;
    added->length = (uint8_t)entry->name.length;
    memcpy(added->name, entry->name.text, entry->name.length);
    record_change(directory, buffer);
}

static struct found find_existing(const struct vfs_entry *entry)
{
    struct found found;
    if (!find(inode_of(entry->directory), entry->name, &found))
        sundew_error("an entry of directory %u has vanished",
                     (uint32_t)entry->directory->stat.inode);
    return found;
}

void directory_replace(const struct vfs_entry *entry, uint64_t number)
{
    struct found found = find_existing(entry);
    found.entry->inode = (uint32_t)number;
    record_change(inode_of(entry->directory), found.buffer);
}

void directory_remove(const struct vfs_entry *entry)
{
    struct found found = find_existing(entry);
    memset(found.tag, TAG_FREE, slots_for(entry->name));
    record_change(inode_of(entry->directory), found.buffer);
}
