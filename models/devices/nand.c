/* models/devices/nand.c: NAND flash, with ECC. It has CH1-CH6 and EC1-EC4 of chip.h, with pages for
 * units. Its code is long, so by default it is strong. It starts erased.
 *
 * ND1  The pages of a block are programmed in ascending order. Some may be skipped.
 * ND2  A page has a spare area, which is programmed, torn, corrected and erased with it.
 * ND3  The blocks of bad_blocks are marked bad from the start, and cannot be read.
 * ND4  To program or erase a block that is marked bad is a finding.
 * ND5  A block in which a program or an erase has failed is worn out: every later one fails
 *      too, and changes nothing. Its pages can still be read. Only the port marks it bad.
 * ND6  A crash leaves a block marked or not. */
#include "models/devices/chip.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    USUAL_PAGE = 512,
    PAGE_PER_SPARE = 32,
    LISTED_BLOCK_LIMIT = 1 << 20
};

static const struct sd_device_option options[] = {SD_CHIP_OPTIONS,
                                                  {.name = "ecc", .choices = "strong|weak"},
                                                  {.name = "half_programmed", .choices = "on|off"},
                                                  {.name = "spare_size"},
                                                  {.name = "bad_blocks"},
                                                  {0}};

static bool names_block_from(const char *list, uint64_t count)
{
    for (char *end; *list; list = end + (*end != '\0')) {
        if (strtoull(list, &end, 10) >= count)
            return true;
    }
    return false;
}

static enum sd_status read_bad_blocks(const struct sd_model *model, const char *list,
                                      struct sd_arena *arena, const bool **is_bad,
                                      struct sd_error *err)
{
    uint64_t count = model->size / model->geometry.erase_size;
    if (count >= LISTED_BLOCK_LIMIT)
        return sd_fail(err, SD_EINPUT, "bad_blocks is for a device of fewer than %d blocks",
                       LISTED_BLOCK_LIMIT);
    bool *flags = SD_NEW(arena, bool, count);
    if (!sd_ranges_read(list, flags, count) || names_block_from(list, count))
        return sd_fail(err, SD_EINPUT,
                       "bad_blocks lists blocks from 0 to %" PRIu64 ", as in 1,4-5, not '%.80s'",
                       count - 1, list);
    *is_bad = flags;
    return SD_OK;
}

static enum sd_status shape(struct sd_model *model, const struct sundew_config *config,
                            struct sd_arena *arena, struct sd_error *err)
{
    const struct sundew_geometry usual = {
        .read_size = 1, .write_size = USUAL_PAGE, .erase_size = 4096};
    struct sd_chip chip = {.title = "NAND flash", .unit_name = "page", .has_ecc = true};
    SD_TRY(sd_chip_measure(model, config, usual, err));
    uint32_t page = model->geometry.write_size;
    model->spare_size = page / PAGE_PER_SPARE;
    SD_TRY(sd_device_number(model, "spare_size", &model->spare_size, err));
    if (model->spare_size > page)
        return sd_fail(err, SD_EINPUT,
                       "spare_size is %" PRIu32 ", which is more than a page, %" PRIu32,
                       model->spare_size, page);
    const char *list = sd_device_text(model, "bad_blocks");
    if (list && *list)
        SD_TRY(read_bad_blocks(model, list, arena, &chip.born_bad, err));
    model->ships_erased = true;
    sd_chip_assemble(model, config, chip, arena);
    sd_chip_assume(
        model,
        sd_arena_format(
            arena,
            "the factory has marked %s%s bad, and a block wears out only at an injected error",
            chip.born_bad ? "the blocks " : "no block", chip.born_bad ? list : ""));
    return SD_OK;
}

static bool is_born_bad(const struct sd_model *model, uint64_t offset) /* ND3 */
{
    const bool *flags = sd_chip_of(model)->born_bad;
    return flags && flags[offset / model->geometry.erase_size];
}

static bool is_bad(const struct sd_request *request)
{
    return is_born_bad(request->model, request->offset) ||
           sd_chip_block_is(request, request->offset, SD_BLOCK_MARKED);
}

static void mark_bad(const struct sd_request *request)
{
    if (!is_bad(request))
        sd_chip_flag_block(request, request->offset, SD_BLOCK_MARKED); /* ND6 */
}

static void read_pages(const struct sd_request *request)
{
    uint32_t block = request->model->geometry.erase_size;
    sd_chip_read(request);
    for (size_t done = 0; done < request->size;
         done += sd_until_boundary(request->offset + done, request->size - done, block)) {
        if (is_born_bad(request->model, request->offset + done))
            *request->status = -EBADMSG;
    }
}

static void read_spare(const struct sd_request *request) /* ND2 */
{
    sd_chip_read_spare(request);
    if (is_born_bad(request->model, request->offset))
        *request->status = -EBADMSG;
}

static void program_in_block(const struct sd_request *request)
{
    uint32_t block = request->model->geometry.erase_size;
    uint64_t end = request->offset + request->size;
    size_t rest = (block - end % block) % block;
    sd_chip_check_fresh(request);
    size_t fresh = sd_chip_fresh(request, end, rest);
    if (fresh < rest) /* ND1 */
        request->bus->refuse("a program of the page at 0x%" PRIx64
                             ", though a later page of its block, at 0x%" PRIx64
                             ", is not erased, breaks rule ND1",
                             request->offset, end + fresh);
    sd_chip_program(request);
}

/* Serves the request block by block, up to the first that fails. An injected error strikes the
 * first of them. */
static void change(const struct sd_request *request, const char *action,
                   void (*change_block)(const struct sd_request *))
{
    uint32_t block = request->model->geometry.erase_size;
    struct sd_request part = *request;
    for (size_t done = 0; done < request->size; done += part.size) {
        part.offset = request->offset + done;
        part.size = sd_until_boundary(part.offset, request->size - done, block);
        part.data = request->data ? (const uint8_t *)request->data + done : NULL;
        if (is_bad(&part)) /* ND4 */
            request->bus->refuse("%s block %" PRIu64 ", which is marked bad, breaks rule ND4",
                                 action, part.offset / block);
        if (sd_chip_block_is(request, part.offset, SD_BLOCK_WORN)) { /* ND5 */
            *request->status = -EIO;
            return;
        }
        change_block(&part);
        if (request->error) {
            sd_chip_flag_block(request, part.offset, SD_BLOCK_WORN); /* ND5 */
            return;
        }
    }
}

static void program(const struct sd_request *request)
{
    change(request, "a program in", program_in_block);
}

static void erase(const struct sd_request *request)
{
    change(request, "an erase of", sd_chip_erase);
}

const struct sd_model sd_nand = {
    .name = "nand",
    .description = "NAND flash",
    .scaffold = "flash",
    .calls = {.read = read_pages,
              .write = program,
              .write_fua = program,
              .barrier = sd_ignore_request,
              .erase = erase,
              .read_spare = read_spare,
              .is_bad = is_bad,
              .mark_bad = mark_bad,
              .takes_errors = true},
    .shape = shape,
    .options = options,
    SD_CHIP_MEMBERS,
};
