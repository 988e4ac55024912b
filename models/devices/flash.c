/* models/devices/flash.c: raw flash, which is programmed and erased.
 *
 * FL1  A program or an erase completes before the next one starts.
 * FL2  Only erased bytes may be programmed.
 * FL3  In an interrupted program, any of the bits that were to change have changed.
 * FL4  An interrupted erase leaves anything in its block, even in bytes that were erased already:
 *      a chip programs a block to zeroes before it erases it.
 *
 * Those two are --tear bit. In their place, kinder rules may be asked for:
 *
 * FL5  Under --tear byte, an interrupted operation has changed any of its bytes, each in whole.
 * FL6  Under --tear word, they have changed up to some point, in order. An erase does so separately
 *      in its first 64 bytes, where a header lies, and in the rest. */
#include "models/devices/pending.h"

#include <sundew/port.h>

#include <inttypes.h>
#include <string.h>

enum {
    ERASED = 0xff,
    DEFAULT_ERASE_SIZE = 4096,
    HEADER_SIZE = 64
};

static const struct sd_event_kind program_event = {.name = "program", .role = SD_ROLE_STORE};
static const struct sd_event_kind erase_event = {
    .name = "erase", .role = SD_ROLE_STORE, .effect = "erased"};
static const struct sd_event_kind completion_event = {
    .name = "completion", .role = SD_ROLE_FENCE, .is_implied = true};
static const struct sd_event_kind *const events[] = {&program_event, &erase_event,
                                                     &completion_event, NULL};

static const struct sd_terms terms = {.events = events,
                                      .store = "program",
                                      .flush = "flush",
                                      .flushes = "flushes",
                                      .fence = "completion",
                                      .place = "erase block",
                                      .operation = "flash operation",
                                      .has_driver = true};

static enum sd_status shape(struct sd_model *model, const struct sundew_config *config,
                            struct sd_arena *arena, struct sd_error *err)
{
    struct sundew_geometry sizes = {.is_flash = true,
                                    .read_size = SD_MAX(config->read_size, 1),
                                    .write_size = SD_MAX(config->program_size, 1),
                                    .erase_size = config->erase_size ? config->erase_size
                                                                     : DEFAULT_ERASE_SIZE};
    if (sizes.erase_size % SD_LINE != 0 || sizes.erase_size % sizes.read_size != 0 ||
        sizes.erase_size % sizes.write_size != 0)
        return sd_fail(err, SD_EINPUT,
                       "erase_size must be a multiple of 64, of read_size and of program_size");
    model->geometry = sizes;
    model->description = sd_arena_format(
        arena, "flash, read/program/erase by %" PRIu32 "/%" PRIu32 "/%" PRIu32 " bytes",
        sizes.read_size, sizes.write_size, sizes.erase_size);
    return SD_OK;
}

static void tune(struct sd_model *model)
{
    model->order = model->tuning.tear == SD_TEAR_WORD ? SD_ASCENDING : SD_ANY_ORDER; /* FL6 */
    model->has_loose_pieces = model->tuning.tear == SD_TEAR_BIT;
}

static void program(const struct sd_request *request)
{
    const struct sd_bus *bus = request->bus;
    size_t erased = bus->span(request->offset, request->size, ERASED);
    if (erased < request->size) /* FL2 */
        bus->refuse("a program of the byte at 0x%" PRIx64 ", which is not erased",
                    request->offset + erased);
    bus->copy(&program_event, request->offset, request->data, request->size, 1);
    bus->signal(&completion_event, 0, 0);
}

static void erase(const struct sd_request *request)
{
    uint32_t block = request->model->geometry.erase_size;
    for (size_t done = 0; done < request->size; done += block) {
        request->bus->fill(&erase_event, request->offset + done, ERASED, block, 1);
        request->bus->signal(&completion_event, 0, 0);
    }
}

static bool force(struct sd_pending *pending, const struct sd_event *event, bool *forced)
{
    if (event->kind != &completion_event || pending->pieces.count == 0)
        return false;
    memset(forced, true, pending->pieces.count); /* FL1 */
    return true;
}

static void split_into_bits(struct sd_pending *pending, const struct sd_event *store,
                            uint32_t number)
{
    for (size_t i = 0; i < store->size; i++) {
        struct sd_piece piece = sd_piece_at(store, number, i);
        if (store->kind == &erase_event)
            piece.loose_bits = UINT8_MAX; /* FL4 */
        else
            piece.loose_bits = (uint8_t)(store->before[i] ^ store->after[i]); /* FL3 */
        if (piece.loose_bits)
            sd_pending_add(pending, piece);
    }
}

static void split_into_bytes(struct sd_pending *pending, const struct sd_event *store,
                             uint32_t number)
{
    bool has_header = store->kind == &erase_event && pending->model->order == SD_ASCENDING;
    bool was_in_header = false;
    for (size_t i = 0; i < store->size; i++) {
        if (store->before[i] == store->after[i])
            continue; /* It can tear in no way. */
        struct sd_piece piece = sd_piece_at(store, number, i);
        piece.starts_chain = was_in_header && i >= HEADER_SIZE; /* FL6 */
        was_in_header = has_header && i < HEADER_SIZE;
        sd_pending_add(pending, piece);
    }
}

static void split(struct sd_pending *pending, const struct sd_event *store, uint32_t number)
{
    if (pending->model->tuning.tear == SD_TEAR_BIT)
        split_into_bits(pending, store, number);
    else
        split_into_bytes(pending, store, number);
}

static void state_assumptions(const struct sd_tuning *tuning, struct sd_words *words)
{
    static const char *const by_tear[SD_TEAR_COUNT] = {
        [SD_TEAR_WORD] =
            "an interrupted operation has changed whole bytes in order, an erase's first 64 apart from the rest",
        [SD_TEAR_BYTE] = "an interrupted operation has changed any of its bytes, each in whole",
        [SD_TEAR_BIT] =
            "an interrupted program has changed any of its bits, and an interrupted erase leaves anything in its block"};
    SD_PUSH(*words, by_tear[tuning->tear]);
}

static const struct sd_device_option options[] = {
    {.name = "read_size"}, {.name = "program_size"}, {.name = "erase_size"}, {0}};

const struct sd_model sd_flash = {
    .name = "flash",
    .description = "flash",
    .scaffold = "flash",
    .terms = &terms,
    .calls = {.write = program, .write_fua = program, .barrier = sd_ignore_request, .erase = erase},
    .shape = shape,
    .options = options,
    .takes = {.finest_tear = SD_TEAR_BIT, .default_tear = SD_TEAR_BIT},
    .tune = tune,
    .force = force,
    .split = split,
    .state_assumptions = state_assumptions,
    .cures =
        {.why_none =
             "programs and erases complete in order, so reorder them, or let recovery cope with this state"},
};
