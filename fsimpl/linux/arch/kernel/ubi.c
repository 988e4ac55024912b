/* What ubiattach, ubidetach and ubimkvol ask of the kernel. */
#include "../../../drivers/mtd/ubi/ubi.h"

#include "flash.h"
#include "machine.h"

int linux_attach_ubi(void)
{
    /* Stable series have gained the last flags at various times. One that lacks them ignores them.
     */
    int (*attach)(struct mtd_info *, int, int, int, bool, bool) = (void *)ubi_attach_mtd_dev;
    struct mtd_info *chip = get_mtd_device(NULL, 0);
    int result;

    if (IS_ERR(chip))
        return PTR_ERR(chip);
    result = attach(chip, 0, 0, 0, false, false);
    if (result < 0)
        put_mtd_device(chip);
    return result;
}

int linux_detach_ubi(void)
{
    return ubi_detach_mtd_dev(0, false);
}

int linux_make_ubi_volume(void)
{
    struct ubi_mkvol_req request = {
        .alignment = 1, .vol_type = UBI_DYNAMIC_VOLUME, .name = "root", .name_len = 4};
    struct ubi_device *ubi = ubi_get_device(0);
    int result;

    if (!ubi)
        return -ENODEV;
    request.bytes = (s64)ubi->avail_pebs * ubi->leb_size;
    mutex_lock(&ubi->device_mutex);
    result = request.bytes ? ubi_create_volume(ubi, &request) : -ENOSPC;
    mutex_unlock(&ubi->device_mutex);
    ubi_put_device(ubi);
    return result;
}

/* UBI's thread tries to move a block again and again while another task holds its lock. On a real
 * machine its time slice would end, but here no time passes unless it waits. */
typeof(ubi_eba_copy_leb) __real_ubi_eba_copy_leb;
int __wrap_ubi_eba_copy_leb(struct ubi_device *ubi, int from, int to, struct ubi_vid_io_buf *header)
{
    int result = __real_ubi_eba_copy_leb(ubi, from, to, header);

    if (result == MOVE_RETRY)
        schedule_timeout_uninterruptible(1);
    return result;
}
