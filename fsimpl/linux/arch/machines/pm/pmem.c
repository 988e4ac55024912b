/* Sundew's persistent memory, as the kernel's pmem driver presents a namespace in fsdax mode: a
 * disk that is served at once by non-temporal copies, and a DAX device. */
#include <linux/blkdev.h>
#include <linux/dax.h>
#include <linux/pfn_t.h>

#include "../../kernel/labels.h"
#include "../../kernel/machine.h"
#include "entry.h"

static char *memory;
static unsigned long memory_size;

void linux_place_pmem(void *address)
{
    memory = address;
}

/* A flush and a forced write are each just a fence, since no write is left in the cache. */
static void submit(struct bio *bio)
{
    struct bvec_iter position;
    struct bio_vec piece;

    BUG_ON(bio_op(bio) != REQ_OP_READ && bio_op(bio) != REQ_OP_WRITE);
    if (bio->bi_opf & REQ_PREFLUSH)
        pmem_wmb();
    bio_for_each_segment(piece, bio, position)
    {
        char *place = memory + (position.bi_sector << SECTOR_SHIFT);

        if (bio_op(bio) == REQ_OP_READ) {
            memcpy(bvec_virt(&piece), place, piece.bv_len);
        } else {
            if (sundew_wants_labels())
                label_write(bio->bi_bdev, place - memory, bvec_virt(&piece), piece.bv_len);
            sundew_dirtied_by(blame_for(piece.bv_page));
            memcpy_flushcache(place, bvec_virt(&piece), piece.bv_len);
        }
    }
    if (bio->bi_opf & REQ_FUA)
        pmem_wmb();
    bio_endio(bio);
}

static long direct_access(struct dax_device *device, pgoff_t page, long count,
                          enum dax_access_mode mode, void **address, pfn_t *frame)
{
    char *place = memory + PFN_PHYS(page);

    if (address)
        *address = place;
    if (frame)
        *frame = __pfn_to_pfn_t(virt_to_pfn(place), PFN_DEV | PFN_SPECIAL);
    return PHYS_PFN(memory_size) - page;
}

static int zero_pages(struct dax_device *device, pgoff_t page, size_t count)
{
    while (count--)
        memcpy_flushcache(memory + PFN_PHYS(page++), empty_zero_page, PAGE_SIZE);
    return 0;
}

int linux_add_pmem(const struct linux_disk *wanted)
{
    static const struct block_device_operations disk_operations = {.submit_bio = submit};
    static const struct dax_operations operations = {.direct_access = direct_access,
                                                     .zero_page_range = zero_pages};
    struct gendisk *disk = disk_allocate(wanted->sector_size);
    struct dax_device *device = alloc_dax(NULL, &operations);

    if (IS_ERR(device))
        return PTR_ERR(device);
    memory_size = wanted->size;
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
    disk->queue->limits.features |= BLK_FEAT_DAX;
#else
    blk_queue_flag_set(QUEUE_FLAG_DAX, disk->queue);
#endif
    set_dax_nocache(device);
    set_dax_synchronous(device);
    dax_write_cache(device, true);
    return dax_add_host(device, disk) ?: disk_publish(disk, wanted, &disk_operations);
}
