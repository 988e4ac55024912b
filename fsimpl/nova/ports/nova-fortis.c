/* fsimpl/nova/ports/nova-fortis.c: what NOVA-Fortis adds to NOVA.
 *
 * F1  Inodes and log entries exist twice, each copy with a checksum.
 * F2  Tick-tock: the primary is durable before the replica is touched, so one is always whole.
 * F3  A good primary wins. Outside a transaction, its checksum is therefore the commit point.
 * F4  Each 512-byte stripe of file data has a checksum, kept twice, and each block a parity stripe.
 * F5  Data and checksums cannot change together, so a flag in the write entry covers the gap. */
#include "../fortis.h"

#include <sundew/checksum.h>

#include <stdlib.h>

const bool fortis_enabled = true;

/* ---- Inodes and entries ---- */

static bool reconcile(void *primary, void *replica, size_t size, bool (*is_good)(const void *))
{
    if (is_good(primary)) {
        if (memcmp(primary, replica, size) != 0)
            nova_copy(replica, primary, size);
        return true;
    }
    if (!is_good(replica))
        return false;
    nova_copy(primary, replica, size);
    return true;
}

static uint32_t inode_checksum(const struct nova_inode *inode)
{
    return sundew_crc32c(~0U, inode, offsetof(struct nova_inode, checksum));
}

static bool is_good_inode(const void *inode)
{
    return ((const struct nova_inode *)inode)->checksum == inode_checksum(inode);
}

void fortis_checksum_inode(struct nova_inode *inode)
{
    inode->checksum = inode_checksum(inode);
}

void fortis_replicate_inode(const struct nova_node *node)
{
    nova_copy(node->replica, node->inode, sizeof *node->inode);
}

bool fortis_check_inode(struct nova_inode *inode, struct nova_inode *replica)
{
    return reconcile(inode, replica, sizeof *inode, is_good_inode);
}

/* Makes up for half of a scan that trusted a bad primary. The other half cannot be made up for:
 * blocks that only the replica owns are on the free lists, and may already be in use again. */
static void free_rolled_back_blocks(const struct nova_node *node)
{
    uint64_t *dropped = nova_new_bitmap();
    uint64_t *kept = nova_new_bitmap();
    nova_mark_owned(dropped, node->inode);
    nova_mark_owned(kept, node->replica);
    for (uint64_t block = 0; block < nova.blocks; block++) {
        if ((dropped[block / 64] & ~kept[block / 64]) >> block % 64 & 1)
            nova_free(block * NOVA_BLOCK, 1);
    }
    free(dropped);
    free(kept);
}

bool fortis_check_loaded_inode(const struct nova_node *node)
{
    if (nova_bugs.scan_trusts_primary && !nova_bugs.rollback_leaks_blocks &&
        !is_good_inode(node->inode) && is_good_inode(node->replica))
        free_rolled_back_blocks(node);
    return fortis_check_inode(node->inode, node->replica);
}

/* A dentry's checksum is in its header. Every other entry ends with it. */
static size_t checksum_offset(const union nova_entry *entry, size_t size)
{
    return entry->type == NOVA_DENTRY ? offsetof(struct nova_dentry, checksum)
                                      : size - sizeof(uint32_t);
}

static uint32_t entry_checksum(const uint8_t *entry, size_t size, size_t offset)
{
    size_t rest = offset + sizeof(uint32_t);
    return sundew_crc32c(sundew_crc32c(~0U, entry, offset), entry + rest, size - rest);
}

/* An entry's type and length never change, so they can be trusted in a torn copy. */
static bool is_good_entry(const void *entry)
{
    size_t size = nova_entry_size(entry);
    size_t offset = checksum_offset(entry, size);
    return *(const uint32_t *)((const uint8_t *)entry + offset) ==
           entry_checksum(entry, size, offset);
}

void fortis_checksum_entry(union nova_entry *entry)
{
    size_t size = nova_entry_size(entry);
    size_t offset = checksum_offset(entry, size);
    *(uint32_t *)((uint8_t *)entry + offset) = entry_checksum((uint8_t *)entry, size, offset);
}

void fortis_replicate_entry(const union nova_entry *entry)
{
    nova_copy(nova_at(fortis_twin(nova_offset(entry))), entry, nova_entry_size(entry));
}

bool fortis_check_entry(union nova_entry *entry)
{
    void *twin = nova_at(fortis_twin(nova_offset(entry)));
    return twin && reconcile(entry, twin, nova_entry_size(entry), is_good_entry);
}

/* ---- The replica log ---- */

uint64_t fortis_twin(uint64_t at)
{
    uint64_t twin = at ? nova_trailer(at)->twin : 0;
    return twin ? twin + at % NOVA_BLOCK : 0;
}

static void pair_pages(uint64_t page, uint64_t twin)
{
    nova_trailer(page)->twin = twin;
    sundew_flush(nova_trailer(page), sizeof(struct nova_trailer));
    nova_trailer(twin)->twin = page;
    sundew_flush(nova_trailer(twin), sizeof(struct nova_trailer));
}

void fortis_add_twins(uint64_t first, uint64_t end)
{
    uint64_t count = 0;
    for (uint64_t page = first; page != end; page = nova_trailer(page)->next)
        count++;

    uint64_t twin = nova_new_pages(count, "replica log");
    uint64_t last = first;
    for (uint64_t page = first; page != end; page = nova_trailer(page)->next) {
        if (nova_trailer(page)->entries > 0)
            nova_copy(nova_at(twin), nova_at(page), nova.log_body);
        pair_pages(page, twin);
        twin = nova_trailer(twin)->next;
        last = page;
    }
    fortis_link_page(last);
}

void fortis_link_page(uint64_t page)
{
    struct nova_trailer *trailer = nova_trailer(fortis_twin(page));
    trailer->next = fortis_twin(nova_trailer(page)->next);
    sundew_persist(&trailer->next, sizeof trailer->next);
}

/* Until the caller seals the inode its checksum is wrong, so a crash undoes both logs (F3). */
void fortis_start_log(struct nova_inode *inode)
{
    if (nova_bugs.checksum_between_logs)
        nova_seal(inode);

    uint64_t twin = nova_new_pages(1, "replica log");
    inode->replica_tail = twin;
    sundew_flush(&inode->replica_tail, sizeof inode->replica_tail);
    inode->replica_head = twin;
    sundew_persist(&inode->replica_head, sizeof inode->replica_head);

    pair_pages(inode->log_head, twin);
    if (!nova_bugs.twin_pointers_not_fenced)
        sundew_fence();
}

void fortis_store_tail(struct nova_inode *inode)
{
    inode->replica_tail = fortis_twin(inode->log_tail);
    sundew_persist(&inode->replica_tail, SUNDEW_CACHE_LINE);
}

/* ---- File data ----
 *
 * A CPU's region is laid out as: checksums, parity, the allocator's blocks, checksums again. */

enum {
    STRIPE = 512,
    STRIPES = NOVA_BLOCK / STRIPE,
    CHECKSUM_BYTES = STRIPES * sizeof(uint32_t),
};

/* A vector, so that XOR takes one access a stripe. */
typedef uint64_t stripe __attribute__((vector_size(STRIPE), aligned(8)));

/* Where one block's protection is. That of the next block in the region follows it. */
struct protection {
    uint32_t *checksums[2];
    stripe *parity;
};

static uint64_t checksum_blocks(void)
{
    return nova_pages(nova.region_blocks * CHECKSUM_BYTES);
}

void fortis_trim_pool(struct nova_range *pool)
{
    pool->first += checksum_blocks() + nova_pages(nova.region_blocks * STRIPE);
    pool->end -= checksum_blocks();
}

static struct protection protection_of(uint64_t block)
{
    uint64_t index = (block / NOVA_BLOCK - NOVA_LEADING_BLOCKS) % nova.region_blocks;
    uint8_t *region = nova.device + block - index * NOVA_BLOCK;
    uint64_t checksum_area = checksum_blocks() * NOVA_BLOCK;
    uint8_t *far_end = region + nova.region_blocks * NOVA_BLOCK - checksum_area;
    return (struct protection){
        .checksums = {(uint32_t *)region + index * STRIPES, (uint32_t *)far_end + index * STRIPES},
        .parity = (stripe *)(region + checksum_area) + index,
    };
}

void fortis_label_region(unsigned cpu)
{
    uint64_t blocks = nova.region_blocks;
    struct protection first = protection_of((NOVA_LEADING_BLOCKS + cpu * blocks) * NOVA_BLOCK);
    sundew_label(first.checksums[0], blocks * CHECKSUM_BYTES, "data checksums");
    sundew_label(first.checksums[1], blocks * CHECKSUM_BYTES, "replica data checksums");
    sundew_label(first.parity, blocks * STRIPE, "parity");
}

static void xor_stripes(stripe *result, const stripe *block)
{
    *result = block[0] ^ block[1] ^ block[2] ^ block[3] ^ block[4] ^ block[5] ^ block[6] ^ block[7];
}

/* A repair needs the real bytes, so only the parity that is stored counts as a checksum. */
static void compute_parity(stripe *parity, const stripe *block)
{
    xor_stripes(parity, block);
}

SUNDEW_CHECKSUM(compute_parity);

static void protect_stripes(uint64_t block, size_t first, size_t end)
{
    const stripe *stripes = nova_at(block);
    struct protection protection = protection_of(block);

    uint32_t checksums[STRIPES];
    for (size_t i = first; i < end; i++)
        checksums[i] = sundew_crc32c(~0U, &stripes[i], STRIPE);
    size_t size = (end - first) * sizeof *checksums;
    nova_copy(protection.checksums[0] + first, checksums + first, size);
    nova_copy(protection.checksums[1] + first, checksums + first, size);

    stripe parity;
    compute_parity(&parity, stripes);
    nova_copy(protection.parity, &parity, STRIPE);
}

void fortis_protect_data(const uint8_t *data, size_t size)
{
    uint64_t end = nova_offset(data) + size;
    for (uint64_t at = nova_offset(data); at < end; at = nova_block_of(at) + NOVA_BLOCK) {
        uint64_t block = nova_block_of(at);
        uint64_t stop = NOVA_MIN(end - block, NOVA_BLOCK);
        protect_stripes(block, (at - block) / STRIPE, (stop + STRIPE - 1) / STRIPE);
    }
}

static bool matches(const stripe *data, const struct protection *protection, size_t index)
{
    uint32_t checksum = sundew_crc32c(~0U, data, STRIPE);
    return checksum == protection->checksums[0][index] ||
           checksum == protection->checksums[1][index];
}

/* Parity gives one stripe back, provided that the other seven are as it saw them. */
static bool repair_stripe(stripe *stripes, const struct protection *protection, size_t index)
{
    stripe rebuilt;
    xor_stripes(&rebuilt, stripes);
    rebuilt ^= stripes[index] ^ *protection->parity;
    if (!matches(&rebuilt, protection, index))
        return false;
    nova_copy(&stripes[index], &rebuilt, STRIPE);
    return true;
}

bool fortis_check_data(const uint8_t *data, size_t size)
{
    uint64_t end = nova_offset(data) + size;
    for (uint64_t at = nova_offset(data); at < end; at = nova_block_of(at) + NOVA_BLOCK) {
        uint64_t block = nova_block_of(at);
        uint64_t stop = NOVA_MIN(end - block, NOVA_BLOCK);
        stripe *stripes = nova_at(block);
        struct protection protection = protection_of(block);
        for (size_t i = (at - block) / STRIPE; i * STRIPE < stop; i++) {
            if (!matches(&stripes[i], &protection, i) && !repair_stripe(stripes, &protection, i))
                return false;
        }
    }
    return true;
}

void fortis_flag_update(union nova_entry *entry, bool updating)
{
    entry->write.updating = updating;
    nova_mark(entry);
}

/* Within the size, whatever mix of old and new the crash left becomes the file's contents. */
static void accept_extent(const struct nova_extent *extent, uint64_t size)
{
    uint64_t start = extent->page * NOVA_BLOCK;
    uint64_t end = extent->end * NOVA_BLOCK;
    if (size < end) {
        uint64_t from = NOVA_MAX(start, size);
        sundew_set_nt(nova_extent_byte(extent, from), 0, end - from);
        sundew_fence();
    }
    fortis_protect_data(nova_extent_byte(extent, start), end - start);
}

/* One entry can have several extents, so no flag is cleared until all are done. */
void fortis_finish_updates(const struct nova_node *node)
{
    for (const struct nova_extent *extent = node->extents; extent; extent = extent->next) {
        if (extent->entry->write.updating)
            accept_extent(extent, node->stat->size);
    }
    for (const struct nova_extent *extent = node->extents; extent; extent = extent->next) {
        if (extent->entry->write.updating)
            fortis_flag_update(extent->entry, false);
    }
}

/* ---- The port ---- */

static const struct sundew_bug bugs[] = {
#include "shared-bugs.inc"

    {"entry-not-fenced", "An entry's twin is overwritten before the entry itself is durable",
     &nova_bugs.entry_not_fenced, 9, NULL},
    {"checksum-between-logs", "An inode gets a good checksum before its first replica log exists",
     &nova_bugs.checksum_between_logs, 10, NULL},
    /* With fewer CPUs the next write takes the freed block, before it can be freed again. */
    {"scan-trusts-primary",
     "Recovery frees blocks on the word of an inode that it has not verified (inferred)",
     &nova_bugs.scan_trusts_primary, 11, "cpus=3"},
    {"truncate-not-flagged",
     "truncate zeroes part of a checksummed stripe without flagging it (inferred)",
     &nova_bugs.truncate_not_flagged, 12, NULL},

    {"rollback-leaks-blocks", "Blocks that only an unverified, torn inode owned are never freed",
     &nova_bugs.rollback_leaks_blocks, 0, "scan-trusts-primary"},
    {"twin-pointers-not-fenced", "An inode's first log commits before its page knows its twin",
     &nova_bugs.twin_pointers_not_fenced, 0, NULL},
    {"gc-adds-twins-late", "The thorough collector moves the head to pages that have no twins yet",
     &nova_bugs.gc_adds_twins_late, 0, NULL},
    {0},
};

const struct sundew_port sundew_port = {
    .api_version = SUNDEW_API_VERSION,
    .bug_catalogue = "flytrap",
    .name = "nova-fortis",
    .summary = "NOVA-Fortis: NOVA with replicated metadata, checksums and parity",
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
