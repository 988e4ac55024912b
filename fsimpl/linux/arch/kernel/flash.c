/* Sundew's flash chips, as an MTD device. */
#include <linux/mtd/mtd.h>
#include <linux/writeback.h>

#include "flash.h"
#include "machine.h"

#define USUAL_WRITEBACK_CENTISECONDS 500

/* What host.h lacks of sundew/device.h. */
int sundew_erase(unsigned long offset, unsigned long size);
int sundew_write_page(unsigned long offset, const void *data, const void *spare,
                      unsigned long spare_size);
int sundew_read_spare(unsigned long offset, void *buffer, unsigned long size);
bool sundew_is_bad(unsigned long offset);
int sundew_mark_bad(unsigned long offset);

static struct mtd_info chip;
static unsigned int hidden_size; /* At the start of each block: the marker page, or nothing. */
static void *page_buffer;
static unsigned long *is_untouched; /* A bit for each block, set only while mkfs runs. */

/* These three turn an offset of the MTD device into one of Sundew's. */
static unsigned long block_at(loff_t offset)
{
    return offset / chip.erasesize * (hidden_size + chip.erasesize);
}

static unsigned long data_at(loff_t offset)
{
    return block_at(offset) + hidden_size + offset % chip.erasesize;
}

static unsigned long spare_at(loff_t offset)
{
    offset = rounddown(offset, chip.writesize);
    return offset % chip.erasesize == 0 ? block_at(offset) : data_at(offset);
}

/* A torn page is no injected error, and excuses nothing. */
static int noted(int result)
{
    if (result && !mtd_is_eccerr(result))
        machine_note_error();
    return result;
}

static void touch(loff_t offset)
{
    clear_bit(offset / chip.erasesize, is_untouched);
}

static size_t within_block(loff_t offset, size_t size)
{
    return min_t(size_t, size, chip.erasesize - offset % chip.erasesize);
}

/* As a NAND driver does, it reads on past a page that ECC cannot correct. */
static int read_data(loff_t from, struct mtd_oob_ops *request)
{
    int result = 0;

    while (request->retlen < request->len) {
        loff_t offset = from + request->retlen;
        size_t size = within_block(offset, request->len - request->retlen);
        int error = sundew_read(data_at(offset), request->datbuf + request->retlen, size);

        if (error && !mtd_is_eccerr(error))
            return error;
        if (error) {
            chip.ecc_stats.failed++;
            result = error;
        }
        request->retlen += size;
    }
    return result;
}

/* Spare areas alone are read without ECC, as by nand_read_oob_std. */
static int read_spares(loff_t from, struct mtd_oob_ops *request)
{
    for (; request->oobretlen < request->ooblen; from += chip.writesize) {
        size_t size = min_t(size_t, chip.oobsize, request->ooblen - request->oobretlen);
        int error = sundew_read_spare(spare_at(from), request->oobbuf + request->oobretlen, size);

        if (error && !mtd_is_eccerr(error))
            return error;
        request->oobretlen += size;
    }
    return 0;
}

static int read_chip(struct mtd_info *mtd, loff_t from, struct mtd_oob_ops *request)
{
    if (!request->oobbuf)
        return noted(read_data(from, request));
    if (request->datbuf || request->ooboffs)
        return -EOPNOTSUPP;
    return noted(read_spares(from, request));
}

static void *erased_page(void)
{
    return memset(page_buffer, 0xff, chip.writesize);
}

/* As NOR's drivers do, this fills up the last unit. JFFS2 relies on it for its clean markers. */
static int program(unsigned long offset, const void *data, size_t size)
{
    size_t rest = chip.type == MTD_NORFLASH ? size % chip.writesize : 0;
    int error = size > rest ? sundew_write(offset, data, size - rest) : 0;

    if (error || rest == 0)
        return error;
    memcpy(erased_page(), data + size - rest, rest);
    return sundew_write(offset + size - rest, page_buffer, chip.writesize);
}

static int write_data(loff_t to, struct mtd_oob_ops *request)
{
    while (request->retlen < request->len) {
        loff_t offset = to + request->retlen;
        size_t size = within_block(offset, request->len - request->retlen);
        int error = program(data_at(offset), request->datbuf + request->retlen, size);

        touch(offset);
        if (error)
            return error;
        request->retlen += size;
    }
    return 0;
}

static int write_spare(loff_t to, struct mtd_oob_ops *request)
{
    int error = sundew_write_page(spare_at(to), erased_page(), request->oobbuf, request->ooblen);

    touch(to);
    if (!error)
        request->oobretlen = request->ooblen;
    return error;
}

static int write_chip(struct mtd_info *mtd, loff_t to, struct mtd_oob_ops *request)
{
    if (!request->oobbuf)
        return noted(write_data(to, request));
    if (request->datbuf || request->ooboffs || request->ooblen > chip.oobsize)
        return -EOPNOTSUPP;
    return noted(write_spare(to, request));
}

static int erase_blocks(struct mtd_info *mtd, struct erase_info *request)
{
    if (request->addr % chip.erasesize || request->len % chip.erasesize)
        return -EINVAL;
    for (u64 offset = request->addr; offset < request->addr + request->len;
         offset += chip.erasesize) {
        int error = 0;

        if (!test_bit(offset / chip.erasesize, is_untouched))
            error = sundew_erase(block_at(offset), hidden_size + chip.erasesize);
        if (error) {
            request->fail_addr = offset;
            return noted(error);
        }
    }
    return 0;
}

static int is_bad(struct mtd_info *mtd, loff_t offset)
{
    return sundew_is_bad(block_at(offset));
}

static int mark_bad(struct mtd_info *mtd, loff_t offset)
{
    return sundew_mark_bad(block_at(offset));
}

static void describe_nand(const struct linux_flash *wanted)
{
    hidden_size = wanted->has_marker_page ? wanted->write_size : 0;
    chip.type = MTD_NANDFLASH;
    chip.flags = MTD_CAP_NANDFLASH;
    chip.writebufsize = wanted->write_size;
    chip.oobsize = chip.oobavail = wanted->spare_size;
    chip._block_isbad = is_bad;
    chip._block_markbad = mark_bad;
}

/* Only a chip that is programmed by the byte lets more bits be cleared later. */
static void describe_nor(const struct linux_flash *wanted)
{
    chip.type = MTD_NORFLASH;
    chip.flags = wanted->write_size == 1 ? MTD_CAP_NORFLASH : MTD_WRITEABLE;
    chip.writebufsize = max(wanted->write_size, wanted->buffer_size);
}

/* A write buffer is flushed after the interval of periodic writeback, so that must be its usual
 * self here. Writeback still finds nothing that is old enough. */
static void time_write_buffers(void)
{
    dirty_expire_interval = dirty_writeback_interval;
    dirty_writeback_interval = USUAL_WRITEBACK_CENTISECONDS;
}

int linux_add_flash(const struct linux_flash *wanted)
{
    if (wanted->spare_size)
        describe_nand(wanted);
    else
        describe_nor(wanted);
    chip.name = "flash";
    chip.erasesize = wanted->erase_size - hidden_size;
    chip.size = wanted->size / wanted->erase_size * chip.erasesize;
    chip.writesize = wanted->write_size;
    chip._read_oob = read_chip;
    chip._write_oob = write_chip;
    chip._erase = erase_blocks;
    page_buffer = kmalloc(chip.writesize, GFP_KERNEL | __GFP_NOFAIL);
    is_untouched = bitmap_zalloc(chip.size / chip.erasesize, GFP_KERNEL | __GFP_NOFAIL);
    time_write_buffers();
    return mtd_device_register(&chip, NULL, 0);
}

void linux_flash_is_new(void)
{
    bitmap_fill(is_untouched, chip.size / chip.erasesize);
}
