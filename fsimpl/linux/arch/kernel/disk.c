/* Sundew's block device, as a disk with a volatile cache and forced unit access. */
#include <linux/blkdev.h>
#include <linux/hardirq.h>
#include <linux/init_syscalls.h>
#include <linux/pagemap.h>

#include "labels.h"
#include "machine.h"

#define DISK_MAJOR 240 /* Set aside for local use. */
#define QUEUE_DEPTH 1024

struct submission {
    struct bio *bio;
    struct sundew_stack stack;
    bool is_slow;
};

static enum linux_completion completion;
static bool has_slow_data;
static bool holds_data;
static struct submission queue[QUEUE_DEPTH];
static unsigned int queued;

static int read_data(struct bio *bio)
{
    struct bvec_iter position;
    struct bio_vec piece;

    bio_for_each_bvec(piece, bio, position) {
        int error =
            sundew_read(position.bi_sector << SECTOR_SHIFT, bvec_virt(&piece), piece.bv_len);

        if (error)
            return error;
    }
    return 0;
}

/* A request ends at its first error. */
static int write_data(const struct submission *submission)
{
    struct bio *bio = submission->bio;
    struct bvec_iter position;
    struct bio_vec piece;
    int error = 0;

    if (bio->bi_opf & REQ_PREFLUSH) {
        sundew_issued_by(&submission->stack);
        error = sundew_barrier();
    }
    bio_for_each_bvec(piece, bio, position) {
        unsigned long offset = position.bi_sector << SECTOR_SHIFT;

        if (error)
            break;
        if (sundew_wants_labels())
            label_write(bio->bi_bdev, offset, bvec_virt(&piece), piece.bv_len);
        sundew_issued_by(&submission->stack);
        sundew_dirtied_by(blame_for(virt_to_page(bvec_virt(&piece))));
        if (bio->bi_opf & REQ_FUA)
            error = sundew_write_fua(offset, bvec_virt(&piece), piece.bv_len);
        else
            error = sundew_write(offset, bvec_virt(&piece), piece.bv_len);
    }
    return error;
}

static void finish(struct bio *bio, int error)
{
    if (error) {
        machine_note_error();
        bio->bi_status = BLK_STS_IOERR;
    }
    bio_endio(bio);
}

static bool may_wait(const struct bio *bio)
{
    if (completion == LINUX_AT_ONCE || queued == QUEUE_DEPTH)
        return false;
    return completion == LINUX_NEWEST_FIRST || !(bio->bi_opf & REQ_PREFLUSH);
}

static bool holds_file_data(struct bio *bio)
{
    struct address_space *mapping;

    if (!bio_has_data(bio) || bio->bi_opf & (REQ_META | REQ_PREFLUSH | REQ_FUA))
        return false;
    mapping = folio_mapping(page_folio(bio_page(bio)));
    return mapping && S_ISREG(mapping->host->i_mode);
}

static void submit(struct bio *bio)
{
    struct submission submission = {.bio = bio};

    if (bio_op(bio) == REQ_OP_READ) {
        finish(bio, read_data(bio));
        return;
    }
    BUG_ON(bio_op(bio) != REQ_OP_WRITE);
    sundew_capture_stack(&submission.stack);
    if (may_wait(bio)) {
        submission.is_slow = has_slow_data && holds_file_data(bio);
        order_submission(bio);
        queue[queued++] = submission;
        return;
    }
    finish(bio, write_data(&submission));
}

/* Serves the newest request that is slow, or the newest that is not. False if there is none. */
static bool serve(bool is_slow)
{
    struct submission submission;
    unsigned int place = queued;
    unsigned long flags;
    int error;

    while (place > 0 && queue[place - 1].is_slow != is_slow)
        place--;
    if (place == 0)
        return false;
    submission = queue[place - 1];
    for (; place < queued; place++)
        queue[place - 1] = queue[place];
    queued--;
    order_completion(submission.bio);
    error = write_data(&submission);
    local_irq_save(flags);
    irq_enter();
    finish(submission.bio, error);
    irq_exit();
    local_irq_restore(flags);
    return true;
}

bool disk_interrupt(void)
{
    return serve(false) || (!holds_data && serve(true));
}

void disk_hold_data(bool holds)
{
    holds_data = holds;
}

void disk_finish_call(void)
{
    while (serve(false))
        continue;
}

/* Unless the disk declares its cache, the block layer strips every flush and FUA flag. */
struct gendisk *disk_allocate(unsigned int sector_size)
{
    struct gendisk *disk;

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 11, 0)
    struct queue_limits limits = {.logical_block_size = sector_size,
                                  .features = BLK_FEAT_WRITE_CACHE | BLK_FEAT_FUA};

    disk = blk_alloc_disk(&limits, NUMA_NO_NODE);
    BUG_ON(IS_ERR(disk));
#else
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 9, 0)
    disk = blk_alloc_disk(NULL, NUMA_NO_NODE);
#else
    disk = blk_alloc_disk(NUMA_NO_NODE);
#endif
    BUG_ON(IS_ERR_OR_NULL(disk));
    blk_queue_logical_block_size(disk->queue, sector_size);
    blk_queue_flag_set(QUEUE_FLAG_NONROT, disk->queue);
    blk_queue_write_cache(disk->queue, true, true);
#endif
    return disk;
}

int disk_publish(struct gendisk *disk, const struct linux_disk *wanted,
                 const struct block_device_operations *operations)
{
    int error;

    strcpy(disk->disk_name, "disk");
    disk->major = DISK_MAJOR;
    disk->minors = 1;
    disk->flags = GENHD_FL_NO_PART;
    disk->fops = operations;
    set_capacity(disk, wanted->size >> SECTOR_SHIFT);
    error = add_disk(disk);
    if (error)
        return error;
    return init_mknod(wanted->path, S_IFBLK | 0600, new_encode_dev(disk_devt(disk)));
}

int linux_add_disk(const struct linux_disk *wanted)
{
    static const struct block_device_operations operations = {.submit_bio = submit};

    completion = wanted->completion;
    has_slow_data = wanted->has_slow_data;
    return disk_publish(disk_allocate(wanted->sector_size), wanted, &operations);
}
