#include "models/devices/chip.h"

#include <sundew/port.h>

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    ERASED = 0xff,
    BLOCK_LIMIT = 4 << 20
};

/* A hidden byte holds one of these, exclusive-or the blank value. A mark may be unreadable too. */
enum mark {
    FRESH = 0,
    HALF = 1, /* Under weak ECC, also any unit whose data shows that it is programmed. */
    PROGRAMMED = 3,
    RUINED = 7
};

static const struct sd_event_kind program_event = {.name = "program", .role = SD_ROLE_STORE};
static const struct sd_event_kind erase_event = {
    .name = "erase", .role = SD_ROLE_STORE, .effect = "erased"};
static const struct sd_event_kind marking_event = {
    .name = "mark", .role = SD_ROLE_STORE, .effect = "marked bad"};
static const struct sd_event_kind completion_event = {
    .name = "completion", .role = SD_ROLE_FENCE, .is_implied = true};

/* The hidden parts of those three, and a change that no crash can undo. */
static const struct sd_event_kind hidden_program = {
    .name = "hidden program", .role = SD_ROLE_STORE, .is_implied = true};
static const struct sd_event_kind hidden_erase = {
    .name = "hidden erase", .role = SD_ROLE_STORE, .is_implied = true};
static const struct sd_event_kind hidden_marking = {
    .name = "hidden mark", .role = SD_ROLE_STORE, .is_implied = true};
static const struct sd_event_kind hidden_change = {
    .name = "hidden change", .role = SD_ROLE_STORE, .is_implied = true};

static const struct sd_event_kind *const events[] = {
    &program_event,    &erase_event,    &marking_event,
    &completion_event, &hidden_program, &hidden_erase,
    &hidden_marking,   &hidden_change,  NULL};

const struct sd_terms sd_chip_terms = {.events = events,
                                       .store = "program",
                                       .flush = "flush",
                                       .flushes = "flushes",
                                       .fence = "completion",
                                       .place = "erase block",
                                       .operation = "flash operation",
                                       .has_driver = true};

/* ---- Shape ---- */

static enum sd_status check_divides(const char *name, uint32_t size, uint32_t block,
                                    struct sd_error *err)
{
    if (block % size == 0)
        return SD_OK;
    return sd_fail(err, SD_EINPUT,
                   "erase_size is %" PRIu32 ", which is not a multiple of %s, %" PRIu32, block,
                   name, size);
}

enum sd_status sd_chip_measure(struct sd_model *model, const struct sundew_config *config,
                               struct sundew_geometry usual, struct sd_error *err)
{
    struct sundew_geometry *sizes = &model->geometry;
    *sizes = (struct sundew_geometry){
        .is_flash = true,
        .read_size = config->read_size ? config->read_size : usual.read_size,
        .write_size = config->program_size ? config->program_size : usual.write_size,
        .erase_size = config->erase_size ? config->erase_size : usual.erase_size};
    if (sizes->erase_size > BLOCK_LIMIT)
        return sd_fail(err, SD_EINPUT, "erase_size is %" PRIu32 "; it may be at most %d",
                       sizes->erase_size, BLOCK_LIMIT);
    SD_TRY(check_divides("read_size", sizes->read_size, sizes->erase_size, err));
    return check_divides("program_size", sizes->write_size, sizes->erase_size, err);
}

void sd_chip_assume(struct sd_model *model, const char *assumption)
{
    size_t count = 0;
    while (model->assumptions[count])
        count++;
    assert(count + 1 < SD_COUNT(model->assumptions));
    model->assumptions[count] = assumption;
}

static void assume_of_ecc(struct sd_model *model, const struct sd_chip *chip,
                          struct sd_arena *arena)
{
    sd_chip_assume(model, sd_arena_format(arena, "a torn %s may be uncorrectable, and otherwise %s",
                                          chip->unit_name,
                                          chip->is_strong ? "reads as erased or as written"
                                                          : "passes ECC whatever it holds"));
    sd_chip_assume(model, sd_arena_format(
                              arena, "a torn %s that reads as erased %s", chip->unit_name,
                              chip->hides_halves ? "may be half programmed" : "can be programmed"));
}

static uint64_t whole_lines(uint64_t size)
{
    return (size + SD_LINE - 1) / SD_LINE * SD_LINE;
}

static void power_up(const struct sd_request *request);

static void lay_out(struct sd_model *model, struct sd_chip *chip)
{
    uint64_t units = model->size / model->geometry.write_size;
    chip->spares = model->size;
    chip->marks = chip->spares + whole_lines(units * model->spare_size);
    chip->bank_size = chip->marks + (chip->has_ecc ? whole_lines(units) : 0);
    chip->decoded = chip->is_unstable ? 2 * chip->bank_size : chip->bank_size;
    chip->erased_unit = chip->decoded + (chip->is_strong ? chip->marks : 0);
    chip->blocks = chip->erased_unit + (chip->has_ecc ? model->geometry.write_size : 0);
    chip->current_bank =
        chip->blocks + (model->calls.mark_bad
                            ? model->size / model->geometry.erase_size * SD_BLOCK_FLAG_COUNT
                            : 0);
    model->hidden_size = whole_lines(chip->current_bank + chip->is_unstable) - model->size;
}

void sd_chip_assemble(struct sd_model *model, const struct sundew_config *config,
                      struct sd_chip chip, struct sd_arena *arena)
{
    const struct sundew_geometry *sizes = &model->geometry;
    chip.step = chip.step ? chip.step : sizes->write_size;
    chip.is_unstable = sd_device_chooses(model, "unstable", "on");
    chip.is_strong = sd_device_chooses(model, "ecc", "strong");
    chip.hides_halves = sd_device_chooses(model, "half_programmed", "on");
    chip.faults = sd_device_chooses(model, "uncorrectable", "fault");
    model->ships_erased = model->ships_erased || chip.is_strong;
    chip.blank = model->ships_erased ? ERASED : config->blank;
    lay_out(model, &chip);
    model->own = sd_arena_copy(arena, &chip, sizeof chip);
    model->calls.power_up = chip.is_unstable ? power_up : NULL;
    model->description = sd_arena_format(
        arena, "%s, read/program/erase by %" PRIu32 "/%" PRIu32 "/%" PRIu32 " bytes", chip.title,
        sizes->read_size, sizes->write_size, sizes->erase_size);
    sd_chip_assume(model,
                   sd_arena_format(arena, "a call programs %" PRIu32 " byte%s at a time, in order",
                                   chip.step, sd_plural(chip.step)));
    if (chip.has_ecc)
        assume_of_ecc(model, &chip, arena);
    sd_chip_assume(model, chip.is_unstable ? "torn bits read in two ways, from boot to boot"
                                           : "torn bits read the same at every boot");
}

void sd_chip_state_assumptions(const struct sd_tuning *tuning, struct sd_words *words)
{
    static const char *const by_tear[SD_TEAR_COUNT] = {
        [SD_TEAR_WORD] =
            "an interrupted operation has changed any of its 8-byte words, each in whole",
        [SD_TEAR_BYTE] = "an interrupted operation has changed any of its bytes, each in whole",
        [SD_TEAR_BIT] =
            "an interrupted program has changed any of its bits, and an interrupted erase leaves anything in its block"};
    SD_PUSH(*words, by_tear[tuning->tear]);
}

/* ---- Hidden bytes ---- */

static uint8_t encode(const struct sd_chip *chip, enum mark mark)
{
    return (uint8_t)(chip->blank ^ mark);
}

static bool holds(const struct sd_request *request, uint64_t offset, enum mark mark)
{
    return request->bus->span(offset, 1, encode(sd_chip_of(request->model), mark)) == 1;
}

static uint64_t spare_of(const struct sd_model *model, uint64_t offset)
{
    return sd_chip_of(model)->spares + offset / model->geometry.write_size * model->spare_size;
}

static uint64_t mark_of(const struct sd_model *model, uint64_t offset)
{
    return sd_chip_of(model)->marks + offset / model->geometry.write_size;
}

uint64_t sd_chip_bank(const struct sd_request *request)
{
    const struct sd_chip *chip = sd_chip_of(request->model);
    return chip->is_unstable && !holds(request, chip->current_bank, FRESH) ? chip->bank_size : 0;
}

static void power_up(const struct sd_request *request) /* CH4 */
{
    const struct sd_chip *chip = sd_chip_of(request->model);
    request->bus->fill(&hidden_change, chip->current_bank,
                       encode(chip, sd_chip_bank(request) ? FRESH : PROGRAMMED), 1, 1);
}

static uint64_t flag_of(const struct sd_model *model, uint64_t offset, enum sd_block_flag flag)
{
    return sd_chip_of(model)->blocks + offset / model->geometry.erase_size * SD_BLOCK_FLAG_COUNT +
           flag;
}

bool sd_chip_block_is(const struct sd_request *request, uint64_t offset, enum sd_block_flag flag)
{
    return !holds(request, flag_of(request->model, offset, flag), FRESH);
}

void sd_chip_flag_block(const struct sd_request *request, uint64_t offset, enum sd_block_flag flag)
{
    const struct sd_bus *bus = request->bus;
    bool is_operation = flag == SD_BLOCK_MARKED;
    if (is_operation)
        bus->fill(&marking_event, offset, 0, 0, 1);
    bus->fill(is_operation ? &hidden_marking : &hidden_change,
              flag_of(request->model, offset, flag), encode(sd_chip_of(request->model), PROGRAMMED),
              1, 1);
    if (is_operation)
        bus->signal(&completion_event, 0, 0);
}

/* ---- Programs and erases ---- */

/* In one bank, and in whole units. */
static size_t count_fresh(const struct sd_request *request, uint64_t bank, uint64_t offset,
                          size_t size)
{
    const struct sd_model *model = request->model;
    const struct sd_chip *chip = sd_chip_of(model);
    size_t unit = model->geometry.write_size;
    size_t units = size / unit;
    if (!chip->is_strong)
        units = request->bus->span(bank + offset, size, ERASED) / unit;
    if (!chip->is_strong && model->spare_size > 0)
        units =
            request->bus->span(bank + spare_of(model, offset), units * model->spare_size, ERASED) /
            model->spare_size;
    return unit * request->bus->span(bank + mark_of(model, offset), units, encode(chip, FRESH));
}

size_t sd_chip_fresh(const struct sd_request *request, uint64_t offset, size_t size)
{
    const struct sd_chip *chip = sd_chip_of(request->model);
    uint64_t bank = sd_chip_bank(request);
    size = count_fresh(request, bank, offset, size);
    if (chip->is_unstable && chip->hides_halves)
        size = count_fresh(request, chip->bank_size - bank, offset, size);
    return size;
}

static bool is_uncorrectable(const struct sd_request *request, uint64_t mark)
{
    return request->bus->readable(mark, 1) == 0 || holds(request, mark, RUINED);
}

/* NULL if it is half programmed. */
static const char *describe_use(const struct sd_request *request, uint64_t offset)
{
    const struct sd_model *model = request->model;
    const struct sd_chip *chip = sd_chip_of(model);
    uint64_t bank = sd_chip_bank(request);
    uint64_t mark = bank + mark_of(model, offset);
    size_t unit = model->geometry.write_size;
    if (!chip->is_strong && (request->bus->span(bank + offset, unit, ERASED) < unit ||
                             request->bus->span(bank + spare_of(model, offset), model->spare_size,
                                                ERASED) < model->spare_size))
        return "is not erased";
    if (is_uncorrectable(request, mark))
        return "is torn and uncorrectable";
    if (holds(request, mark, PROGRAMMED))
        return chip->is_strong ? "is not erased" : "has been programmed already, with 0xff";
    return NULL;
}

void sd_chip_check_fresh(const struct sd_request *request)
{
    size_t fresh = sd_chip_fresh(request, request->offset, request->size);
    uint64_t offset = request->offset + fresh;
    if (fresh == request->size)
        return;
    const char *unit = sd_chip_of(request->model)->unit_name;
    const char *use = describe_use(request, offset);
    if (use)
        request->bus->refuse("a program of the %s at 0x%" PRIx64 ", which %s, breaks rule EC1",
                             unit, offset, use);
    request->bus->refuse("a program of the %s at 0x%" PRIx64
                         ", which reads as erased but is half programmed, breaks rule EC3",
                         unit, offset);
}

/* What a program makes of its unit's mark. Under weak ECC a crash can leave that without the data,
 * which is EC3. */
static enum mark mark_after(const struct sd_request *request, size_t size, struct sd_data data)
{
    const struct sd_chip *chip = sd_chip_of(request->model);
    const struct sd_bus *bus = request->bus;
    if (data.size < size)
        return RUINED; /* EC2 */
    if (chip->is_strong || (bus->is_uniform(data.bytes, size, ERASED) &&
                            bus->is_uniform(request->spare.bytes, request->spare.size, ERASED)))
        return PROGRAMMED;
    return chip->hides_halves ? HALF : FRESH;
}

/* Both kinds of operation store in this order, from which `operation_of` counts back: for each bank
 * the data, the spare areas if there are any, and the marks if there are any. */
static void program_step(const struct sd_request *request, uint64_t offset, size_t size,
                         struct sd_data data)
{
    const struct sd_model *model = request->model;
    const struct sd_chip *chip = sd_chip_of(model);
    const struct sd_bus *bus = request->bus;
    enum mark mark = chip->has_ecc ? mark_after(request, size, data) : FRESH;
    for (uint64_t bank = 0; bank < chip->decoded; bank += chip->bank_size) {
        bus->burn(bank ? &hidden_program : &program_event, bank + offset, size, data,
                  !chip->is_strong);
        if (model->spare_size > 0)
            bus->burn(&hidden_program, bank + spare_of(model, offset), model->spare_size,
                      request->spare, !chip->is_strong);
        if (chip->has_ecc)
            bus->fill(&hidden_program, bank + mark_of(model, offset), encode(chip, mark), 1, 1);
    }
    if (chip->is_strong)
        bus->burn(&hidden_change, chip->decoded + offset, size, data, false);
    if (chip->is_strong && model->spare_size > 0)
        bus->burn(&hidden_change, chip->decoded + spare_of(model, offset), model->spare_size,
                  request->spare, false);
    bus->signal(&completion_event, 0, 0); /* CH1 */
}

static void erase_step(const struct sd_request *request, uint64_t offset, size_t size)
{
    const struct sd_model *model = request->model;
    const struct sd_chip *chip = sd_chip_of(model);
    const struct sd_bus *bus = request->bus;
    size_t units = size / model->geometry.write_size;
    for (uint64_t bank = 0; bank < chip->decoded; bank += chip->bank_size) {
        bus->fill(bank ? &hidden_erase : &erase_event, bank + offset, ERASED, size, 1);
        if (model->spare_size > 0)
            bus->fill(&hidden_erase, bank + spare_of(model, offset), ERASED,
                      units * model->spare_size, 1);
        if (chip->has_ecc)
            bus->fill(&hidden_erase, bank + mark_of(model, offset), encode(chip, FRESH), units, 1);
    }
    bus->signal(&completion_event, 0, 0); /* CH1 */
}

static size_t size_done(const struct sd_request *request) /* CH6 */
{
    if (!request->error || request->error->progress == SD_ALL_DONE)
        return request->size;
    return request->error->progress == SD_HALF_DONE ? request->size / 2 : 0;
}

void sd_chip_program(const struct sd_request *request)
{
    size_t end = size_done(request);
    for (size_t done = 0, size; done < end; done += size) {
        uint64_t offset = request->offset + done;
        size = sd_until_boundary(offset, request->size - done, sd_chip_of(request->model)->step);
        program_step(request, offset, size,
                     (struct sd_data){.bytes = (const uint8_t *)request->data + done,
                                      .size = SD_MIN(size, end - done)});
    }
}

void sd_chip_erase(const struct sd_request *request)
{
    const struct sundew_geometry *sizes = &request->model->geometry;
    size_t end = size_done(request) / sizes->write_size * sizes->write_size;
    for (size_t done = 0; done < end; done += sizes->erase_size)
        erase_step(request, request->offset + done, SD_MIN((size_t)sizes->erase_size, end - done));
}

/* ---- Reads ---- */

/* Delivers bytes of the data or the spare area of the unit at `unit`, from `place` in a bank. */
static void read_part(const struct sd_request *request, uint64_t unit, uint64_t place, void *buffer,
                      size_t size)
{
    const struct sd_chip *chip = sd_chip_of(request->model);
    uint64_t bank = sd_chip_bank(request);
    uint64_t mark = bank + mark_of(request->model, unit);
    uint64_t source = bank + place;
    if (is_uncorrectable(request, mark)) { /* EC2 */
        if (chip->faults)
            request->bus->refuse("a read of the torn %s at 0x%" PRIx64
                                 " raises an ECC fault, by rule NE1",
                                 chip->unit_name, unit);
        *request->status = -EBADMSG;
    } else if (chip->is_strong) { /* EC4 */
        source = holds(request, mark, PROGRAMMED) ? chip->decoded + place : chip->erased_unit;
    }
    request->bus->deliver(buffer, source, size);
}

/* Under weak ECC, one uncorrectable unit settles the result, so the others stay undecided. */
static void read_weakly(const struct sd_request *request)
{
    const struct sd_model *model = request->model;
    uint64_t bank = sd_chip_bank(request);
    uint32_t unit = model->geometry.write_size;
    for (uint64_t offset = request->offset - request->offset % unit;
         offset < request->offset + request->size; offset += unit) {
        if (is_uncorrectable(request, bank + mark_of(model, offset))) {
            read_part(request, offset, offset, request->buffer, 0);
            break;
        }
    }
    request->bus->deliver(request->buffer, bank + request->offset, request->size);
}

void sd_chip_read(const struct sd_request *request)
{
    const struct sd_chip *chip = sd_chip_of(request->model);
    uint32_t unit = request->model->geometry.write_size;
    if (!chip->has_ecc || request->size == 0) {
        request->bus->deliver(request->buffer, sd_chip_bank(request) + request->offset,
                              request->size);
        return;
    }
    if (!chip->is_strong) {
        read_weakly(request);
        return;
    }
    for (size_t done = 0, size; done < request->size; done += size) {
        uint64_t offset = request->offset + done;
        size = sd_until_boundary(offset, request->size - done, unit);
        read_part(request, offset - offset % unit, offset, (uint8_t *)request->buffer + done, size);
    }
}

void sd_chip_read_spare(const struct sd_request *request)
{
    read_part(request, request->offset, spare_of(request->model, request->offset), request->buffer,
              request->size);
}

/* ---- Crashes ---- */

bool sd_chip_force(struct sd_pending *pending, const struct sd_event *event, bool *forced)
{
    if (event->kind != &completion_event || pending->pieces.count == 0)
        return false;
    memset(forced, true, pending->pieces.count); /* CH1 */
    return true;
}

/* The number of the store that users see, to which all of an operation's pieces belong. */
static uint32_t operation_of(const struct sd_model *model, const struct sd_event *store,
                             uint32_t number)
{
    const struct sd_chip *chip = sd_chip_of(model);
    uint32_t stores_per_bank = 1U + (model->spare_size > 0) + chip->has_ecc;
    uint64_t place = store->offset % chip->bank_size;
    if (store->kind == &hidden_marking)
        return number - 1;
    if (store->offset >= chip->bank_size)
        number -= stores_per_bank;
    if (place >= chip->marks)
        return number - (stores_per_bank - 1);
    return place >= chip->spares ? number - 1 : number;
}

/* The bits in which a torn mark may differ from the new one (EC3). */
static uint8_t loose_mark_bits(const struct sd_chip *chip, bool erases, sd_atom after)
{
    if (!chip->hides_halves)
        return 0;
    if (erases)
        return FRESH ^ HALF;
    return chip->is_strong && after == encode(chip, PROGRAMMED) ? PROGRAMMED ^ HALF : 0;
}

static uint8_t loose_data_bits(const struct sd_chip *chip, bool erases, sd_atom before,
                               sd_atom after)
{
    if (erases)
        return UINT8_MAX; /* CH3 */
    /* Under strong ECC, no read has seen what a fresh unit held. */
    return (uint8_t)((chip->is_strong ? ERASED : before) & ~after); /* CH2 */
}

void sd_chip_split(struct sd_pending *pending, const struct sd_event *store, uint32_t number)
{
    const struct sd_model *model = pending->model;
    const struct sd_chip *chip = sd_chip_of(model);
    if (store->kind == &hidden_change)
        return;
    bool erases = store->kind == &erase_event || store->kind == &hidden_erase;
    bool is_flag = store->kind == &hidden_marking;
    bool is_mark = !is_flag && store->offset % chip->bank_size >= chip->marks;
    struct sd_event grained = *store;
    grained.grain = model->tuning.tear == SD_TEAR_WORD && !is_mark ? SD_WORD : 1; /* CH5 */
    number = operation_of(model, store, number);
    for (size_t done = 0; done < store->size;) {
        struct sd_piece piece = sd_piece_at(&grained, number, done);
        bool matters = memcmp(piece.before, piece.after, piece.size * sizeof *piece.after) != 0;
        piece.cached = false;
        if (is_mark) {
            piece.may_be_unreadable = matters = true; /* EC2 */
            piece.loose_bits = loose_mark_bits(chip, erases, *piece.after);
        } else if (!is_flag && model->tuning.tear == SD_TEAR_BIT) {
            piece.loose_bits = loose_data_bits(chip, erases, *piece.before, *piece.after);
            matters = piece.loose_bits != 0;
        }
        if (matters)
            sd_pending_add(pending, piece);
        done += piece.size;
    }
}

const char *sd_chip_describe(const struct sd_model *model, uint64_t offset, sd_atom value,
                             bool has_persisted)
{
    const struct sd_chip *chip = sd_chip_of(model);
    bool is_mark = offset % chip->bank_size >= chip->marks;
    if (has_persisted || offset >= chip->decoded)
        return NULL;
    if (offset >= chip->bank_size)
        return "it reads differently at every other boot";
    if (!is_mark)
        return "its spare area is torn";
    if (value == SD_UNREADABLE_BYTE)
        return "ECC cannot correct what it leaves";
    if (!chip->is_strong)
        return NULL;
    if (value == encode(chip, PROGRAMMED))
        return "old data still passes ECC";
    return value == encode(chip, HALF) ? "it reads as erased, but is half programmed"
                                       : "it reads as erased";
}
