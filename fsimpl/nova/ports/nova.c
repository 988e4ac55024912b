/* fsimpl/nova/ports/nova.c: plain NOVA, which skips every step that Fortis adds. */
#include "../fortis.h"

static const struct sundew_bug bugs[] = {
#include "shared-bugs.inc"

    /* Fortis's inode checksum hides these. The first would also leave saved allocators looking
     * current after a crash, and that leak would be found before the unreadable file. */
    {"inode-not-flushed", "Without checksums, the helper that should flush an inode does nothing",
     &nova_bugs.inode_not_flushed, 2, "save-allocators=off"},
    {"half-made-log-trusted", "Recovery follows a log that has a tail but no head yet",
     &nova_bugs.half_made_log_trusted, 3, NULL},
    {"fallocate-flags-late", "fallocate commits pages past the end before the flag that says so",
     &nova_bugs.fallocate_flags_late, 0, "data=in-place"},
    {"gc-chain-not-fenced", "The thorough collector moves the head before the new chain is durable",
     &nova_bugs.gc_chain_not_fenced, 0, NULL},
    {"half-made-log-keeps-tail", "Recovery drops a log that has no head, yet appends at its tail",
     &nova_bugs.half_made_log_keeps_tail, 0, NULL},

    /* Fortis has this too, in the same code. */
    {"copy-ends-not-flushed", "A non-temporal copy leaves its unaligned ends in the cache",
     &nova_bugs.copy_ends_not_flushed, 0, NULL},

    /* The VFS's. They would act alike in any port. */
    {"position-not-locked", "Threads that share a descriptor move its position without its lock",
     &vfs_bugs.position_not_locked, 0, NULL},
    {"rename-locks-in-call-order", "rename locks its two directories in the order of its arguments",
     &vfs_bugs.rename_locks_in_call_order, 0, NULL},
    {0},
};

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .bug_catalogue = "flytrap",
    .name = "nova",
    .summary = "NOVA: a log for each inode, and an undo journal for calls that change several",
    .config = {.device_size = NOVA_DEVICE_SIZE, .blank = NOVA_BLANK, .name_max = NOVA_NAME_MAX},
    .options = nova_options,
    .bugs = bugs,
    .configure = nova_configure,
    .mkfs = nova_mkfs,
    .mount = nova_mount,
    .unmount = nova_unmount,
    .space = nova_space,
    SUNDEW_VFS_CALLS,
};

const bool fortis_enabled = false;

void fortis_checksum_inode(struct nova_inode *inode)
{
    (void)inode;
}

void fortis_checksum_entry(union nova_entry *entry)
{
    (void)entry;
}

void fortis_replicate_inode(const struct nova_node *node)
{
    (void)node;
}

void fortis_replicate_entry(const union nova_entry *entry)
{
    (void)entry;
}

bool fortis_check_inode(struct nova_inode *inode, struct nova_inode *replica)
{
    (void)inode;
    (void)replica;
    return true;
}

bool fortis_check_entry(union nova_entry *entry)
{
    (void)entry;
    return true;
}

bool fortis_check_loaded_inode(const struct nova_node *node)
{
    (void)node;
    return true;
}

uint64_t fortis_twin(uint64_t at)
{
    (void)at;
    return 0;
}

void fortis_add_twins(uint64_t first, uint64_t end)
{
    (void)first;
    (void)end;
}

void fortis_start_log(struct nova_inode *inode)
{
    (void)inode;
}

void fortis_store_tail(struct nova_inode *inode)
{
    (void)inode;
}

void fortis_link_page(uint64_t page)
{
    (void)page;
}

void fortis_trim_pool(struct nova_range *pool)
{
    (void)pool;
}

void fortis_label_region(unsigned cpu)
{
    (void)cpu;
}

void fortis_protect_data(const uint8_t *data, size_t size)
{
    (void)data;
    (void)size;
}

bool fortis_check_data(const uint8_t *data, size_t size)
{
    (void)data;
    (void)size;
    return true;
}

void fortis_flag_update(union nova_entry *entry, bool updating)
{
    (void)entry;
    (void)updating;
}

void fortis_finish_updates(const struct nova_node *node)
{
    (void)node;
}
