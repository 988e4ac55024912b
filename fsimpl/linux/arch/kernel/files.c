/* What the port asks of files that no system call does on this machine. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/mount.h>
#include <linux/sched.h>
#include <linux/uio.h>
#include <linux/writeback.h>

#include "machine.h"

#define PIECE_LIMIT (1UL << 20)

static struct super_block *watched;

void linux_watch_root(bool is_watched)
{
    watched = is_watched ? current->fs->root.mnt->mnt_sb : NULL;
    check_root();
}

void check_root(void)
{
    if (watched && sb_rdonly(watched) && !machine_has_met_error())
        sundew_error("the file system has become read-only");
}

long linux_flush(void)
{
    wakeup_flusher_threads(WB_REASON_VMSCAN);
    return linux_sleep(0);
}

#ifdef CONFIG_SUNDEW_THREADS
/* Other threads may share the file, so the port leaves its flags alone. */
static long write_directly(struct file *file, struct iov_iter *source, loff_t offset)
{
    struct kiocb request;

    if (!(file->f_mode & FMODE_WRITE))
        return -EBADF;
    if (!(file->f_mode & FMODE_CAN_ODIRECT))
        return -EINVAL;
    init_sync_kiocb(&request, file);
    request.ki_pos = offset;
    request.ki_flags |= IOCB_DIRECT;
    return vfs_iocb_iter_write(file, &request, source);
}
#else
#define write_directly(file, source, offset) vfs_iter_write(file, source, &(offset), 0)
#endif

static long write_piece(struct file *file, const void *data, size_t size, loff_t offset)
{
    struct bio_vec piece = {.bv_page = alloc_pages(GFP_KERNEL | __GFP_COMP, get_order(size)),
                            .bv_len = size};
    struct iov_iter source;
    long result;

    if (!piece.bv_page)
        return -ENOMEM;
    memcpy(page_address(piece.bv_page), data, size);
    iov_iter_bvec(&source, WRITE, &piece, 1, size);
    result = write_directly(file, &source, offset);
    put_page(piece.bv_page);
    return result;
}

long linux_write_from_pages(int number, const void *data, unsigned long size, long offset)
{
    struct file *file = fget(number);
    long result = 0;
    long done = 0;

    if (!file)
        return -EBADF;
    /* DAX needs no pages, and copies from user memory in another way. */
    if (IS_DAX(file_inode(file))) {
        result = vfs_write(file, data, size, &(loff_t){offset});
        fput(file);
        return result;
    }
    while (done < size) {
        result = write_piece(file, data + done, min(size - done, PIECE_LIMIT), offset + done);
        if (result <= 0)
            break;
        done += result;
    }
    fput(file);
    return done ? done : result;
}

long linux_sync_range(int number, long offset, long length, bool data_only)
{
    struct file *file = fget(number);
    long result;

    if (!file)
        return -EBADF;
    result = vfs_fsync_range(file, offset, length ? offset + length - 1 : LLONG_MAX, data_only);
    fput(file);
    return result;
}
