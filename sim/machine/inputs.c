#include "sim/machine/inputs.h"

#include "sim/machine/device.h"
#include "sim/machine/ready.h"
#include "sim/machine/run.h"
#include "sim/machine/shadows.h"

#include <assert.h>
#include <string.h>

enum {
    WRITE_LIMIT = 1 << 20,  /* A run that writes more sectors is not worth its list. */
    SEARCH_LIMIT = 1 << 12, /* After so many transfers, whatever is read is an input at once. */
    LINES_PER_ENTRY = 32
};

static struct sd_inputs *followed;

static size_t sector_size(void)
{
    return sd_device.model.geometry.write_size;
}

void sd_inputs_clear(struct sd_inputs *inputs)
{
    inputs->list.count = inputs->transfers.count = 0;
    inputs->is_incomplete = false;
    sd_map_clear(&inputs->listed);
    sd_map_clear(&inputs->lines);
    sd_map_clear(&inputs->last_writes);
}

void sd_inputs_free(struct sd_inputs *inputs)
{
    free(inputs->list.items);
    free(inputs->transfers.items);
    sd_map_free(&inputs->listed);
    sd_map_free(&inputs->lines);
    sd_map_free(&inputs->last_writes);
}

/* ---- Answers ---- */

/* Whole lines of the device, and where in memory they or a copy of them lie. */
struct lines {
    uint64_t offset;
    uint64_t at;
    size_t size;
};

static struct lines on_device(uint64_t offset, size_t size)
{
    sd_memory_populate(SD_DEVICE_START + offset, size);
    return (struct lines){.offset = offset, .at = SD_DEVICE_START + offset, .size = size};
}

static bool has_undecided(uint64_t at, size_t size)
{
    return sd_shadows_of(at, size).any & SD_UNDECIDED;
}

/* Of a line that holds an undecided byte. */
static struct sd_line_versions versions_at(uint64_t at, sd_atom *symbol)
{
    const uint8_t *shadows = sd_shadow(at);
    size_t first = 0;
    while (!(shadows[first] & SD_UNDECIDED))
        first++;
    *symbol = sd_memory.origins[at + first];
    struct sd_line_versions versions;
    sd_memory.decider.describe(sd_memory.decider.context, *symbol, &versions);
    if (sd_shadows_of(at, SD_LINE).all & SD_UNDECIDED)
        return versions;
    for (size_t i = 0; i < SD_LINE; i++) {
        if (!(shadows[i] & SD_UNDECIDED))
            versions.bytes[i] = *sd_address(at + i);
    }
    return versions;
}

static void change_shadows(uint64_t at, size_t size, uint8_t kept, uint8_t added)
{
    uint8_t *shadows = sd_shadow(at);
    for (size_t done = 0; done < size; done += SD_LINE) {
        for (size_t i = 0; i < SD_LINE; i++)
            shadows[done + i] = (shadows[done + i] & kept) | added;
    }
}

/* IN2 */
static void decide_agreed(struct lines lines)
{
    if (!has_undecided(lines.at, lines.size) || !sd_memory.decider.describe)
        return;
    sd_memory_save(lines.at, lines.size);
    for (size_t done = 0; done < lines.size; done += SD_LINE) {
        uint64_t at = lines.at + done;
        if (!has_undecided(at, SD_LINE))
            continue;
        sd_atom symbol;
        struct sd_line_versions versions = versions_at(at, &symbol);
        memcpy(sd_address(at), versions.bytes, SD_LINE);
        if (!versions.differing) {
            change_shadows(at, SD_LINE, (uint8_t)~SD_UNDECIDED, 0);
            continue;
        }
        sd_map_put(&followed->lines, symbol / SD_LINE,
                   (uint32_t)((lines.offset + done) / SD_LINE) + 1);
        for (uint64_t agreed = ~versions.differing; agreed; agreed &= agreed - 1)
            *sd_shadow(at + (unsigned)__builtin_ctzll(agreed)) &= (uint8_t)~SD_UNDECIDED;
    }
}

/* IN1. Lines whose versions agree have the answer of their bytes. */
static bool find_answer(struct lines lines, XXH128_hash_t *answer)
{
    static SD_VEC(uint8_t) scratch;
    if (!has_undecided(lines.at, lines.size)) {
        *answer = XXH3_128bits(sd_address(lines.at), lines.size);
        return true;
    }
    if (!sd_memory.decider.describe)
        return false;
    XXH128_hash_t others = {0};
    SD_RESERVE(scratch, lines.size);
    uint8_t *bytes = memcpy(scratch.items, sd_address(lines.at), lines.size);
    for (size_t done = 0; done < lines.size; done += SD_LINE) {
        if (!has_undecided(lines.at + done, SD_LINE))
            continue;
        sd_atom symbol;
        struct sd_line_versions versions = versions_at(lines.at + done, &symbol);
        memcpy(bytes + done, versions.bytes, SD_LINE);
        if (versions.differing)
            sd_digest_add(&others, SD_DIGEST(done, SD_DIGEST_WORDS(versions.digest)));
    }
    *answer = XXH3_128bits(bytes, lines.size);
    sd_digest_add(answer, others);
    return true;
}

/* ---- The list ---- */

static bool is_listed(const struct sd_inputs *inputs, uint64_t offset)
{
    uint64_t line = offset / SD_LINE;
    return sd_map_get(&inputs->listed, line / LINES_PER_ENTRY) >> line % LINES_PER_ENTRY & 1;
}

static void set_listed(struct sd_inputs *inputs, uint64_t offset, size_t size)
{
    for (uint64_t line = offset / SD_LINE, end = line + size / SD_LINE; line < end;) {
        size_t count = sd_until_boundary(line, end - line, LINES_PER_ENTRY);
        uint32_t bits = UINT32_MAX >> (LINES_PER_ENTRY - count) << line % LINES_PER_ENTRY;
        uint64_t entry = line / LINES_PER_ENTRY;
        sd_map_put(&inputs->listed, entry, sd_map_get(&inputs->listed, entry) | bits);
        line += count;
    }
}

static bool append(struct sd_inputs *inputs, struct lines lines)
{
    struct sd_input input = {.offset = (uint32_t)lines.offset, .size = (uint32_t)lines.size};
    if (!find_answer(lines, &input.answer)) {
        inputs->is_incomplete = true;
        return false;
    }
    set_listed(inputs, lines.offset, lines.size);
    SD_PUSH(inputs->list, input);
    return true;
}

static void append_unlisted(struct sd_inputs *inputs, struct lines lines)
{
    for (size_t start = 0; start < lines.size; start += SD_LINE) {
        size_t end = start;
        while (end < lines.size && !is_listed(inputs, lines.offset + end))
            end += SD_LINE;
        if (end > start)
            append(inputs, (struct lines){.offset = lines.offset + start,
                                          .at = lines.at + start,
                                          .size = end - start});
        start = end;
    }
}

bool sd_inputs_ask(struct sd_inputs *inputs, uint32_t offset, uint32_t size)
{
    if (size > 1)
        return append(inputs, on_device(offset, size));
    uint64_t at = SD_DEVICE_START + (uint64_t)offset;
    assert(*sd_shadow(at) & SD_UNDECIDED); /* IN1 */
    uint8_t value = sd_memory.decider.decide(sd_memory.decider.context, sd_memory.origins[at]);
    SD_PUSH(inputs->list, (struct sd_input){.offset = offset, .size = 1, .answer.low64 = value});
    return true;
}

void sd_inputs_add(struct sd_inputs *inputs, uint32_t offset, uint32_t size)
{
    append_unlisted(inputs, on_device(offset, size));
}

uint64_t sd_inputs_place(const struct sd_inputs *inputs, sd_atom symbol)
{
    uint32_t line = sd_map_get(&inputs->lines, symbol / SD_LINE);
    assert(line > 0);
    return (uint64_t)(line - 1) * SD_LINE + symbol % SD_LINE;
}

/* ---- Following a run ---- */

/* IN3 */
static uint8_t note_decision(void *context, sd_atom symbol)
{
    const struct sd_decider *decider = &followed->decider;
    size_t before = decider->count_branchings(context);
    uint8_t value = decider->decide(context, symbol);
    if (decider->count_branchings(context) > before && !followed->is_incomplete)
        SD_PUSH(followed->list,
                (struct sd_input){.offset = (uint32_t)sd_inputs_place(followed, symbol),
                                  .size = 1,
                                  .answer.low64 = value});
    return value;
}

void sd_inputs_follow(struct sd_inputs *inputs)
{
    assert(!followed != !inputs && sd_memory.device_size <= SD_INPUTS_DEVICE_LIMIT);
    if (inputs) {
        inputs->decider = sd_memory.decider;
        sd_memory.transfer_count = 0;
        if (sd_memory.decider.describe)
            sd_memory.decider.decide = note_decision;
    } else {
        sd_memory.decider = followed->decider;
    }
    followed = inputs;
}

static void look_at(struct lines lines)
{
    append_unlisted(followed, lines);
    decide_agreed(lines);
}

static void add_transfer(struct sd_transfer transfer)
{
    followed->transfers.count = sd_memory.transfer_count++;
    SD_PUSH(followed->transfers, transfer);
}

static bool is_written(uint64_t sector)
{
    uint32_t position = sd_map_get(&followed->last_writes, sector);
    if (position == 0 || position > sd_memory.transfer_count)
        return false;
    const struct sd_transfer *transfer = &followed->transfers.items[position - 1];
    return transfer->sector == sector && !transfer->copy;
}

void sd_inputs_note_read(uint64_t offset, size_t size)
{
    if (!followed || followed->is_incomplete)
        return;
    if (sd_offset(__builtin_frame_address(0)) < SD_STACK_END)
        sd_run_need_stack();
    for (uint64_t sector = offset; sector < offset + size; sector += sector_size()) {
        if (!is_written(sector))
            look_at(on_device(sector, sector_size()));
    }
}

/* Stacks and arguments do not keep their shadows, and a mark of the port's would be lost. */
static bool may_withhold(uint64_t at, size_t size)
{
    return at >= SD_HEAP_START && at + size <= SD_IMAGE_END &&
           sd_memory.transfer_count < SEARCH_LIMIT &&
           (sd_is_all_known_plain(at, size) ||
            (sd_shadows_of(at, size).any & ~SD_UNDECIDED) == SD_PLAIN);
}

void sd_inputs_note_copy(uint64_t offset, const void *buffer, size_t size)
{
    if (!followed || followed->is_incomplete)
        return;
    sd_run_need_stack();
    for (size_t done = 0; done < size; done += sector_size()) {
        struct lines copy = {
            .offset = offset + done, .at = sd_offset(buffer) + done, .size = sector_size()};
        if (is_written(copy.offset))
            continue;
        if (!may_withhold(copy.at, copy.size)) {
            look_at(copy);
            continue;
        }
        add_transfer((struct sd_transfer){.sector = copy.offset, .copy = copy.at});
        sd_ready_forget(copy.at, copy.size);
        change_shadows(copy.at, copy.size, SD_UNDECIDED,
                       SD_WITHHELD); /* The copy has saved them. */
    }
}

void sd_inputs_note_write(uint64_t offset, size_t size)
{
    if (!followed || followed->is_incomplete)
        return;
    sd_run_need_stack();
    for (uint64_t sector = offset; sector < offset + size; sector += sector_size()) {
        if (is_written(sector))
            continue;
        add_transfer((struct sd_transfer){.sector = sector});
        sd_map_put(&followed->last_writes, sector, sd_memory.transfer_count);
    }
    followed->is_incomplete = sd_memory.transfer_count > WRITE_LIMIT;
}

void sd_inputs_give_up(void)
{
    if (followed)
        followed->is_incomplete = true;
}

/* ---- Withheld copies ---- */

static bool is_withheld(uint64_t at)
{
    return (*sd_shadow(at) & SD_WITHHELD) == SD_WITHHELD;
}

static size_t count_searched(void)
{
    return SD_MIN(sd_memory.transfer_count, (uint32_t)SEARCH_LIMIT);
}

/* The last read to cover a withheld byte has left it. */
static const struct sd_transfer *find_read(uint64_t at)
{
    size_t position = count_searched();
    while (position > 0 && at - followed->transfers.items[position - 1].copy >= sector_size())
        position--;
    assert(position > 0);
    return &followed->transfers.items[position - 1];
}

/* The withheld lines of one copy that the range touches, from the byte at `first` on. */
static struct lines find_withheld(uint64_t first, uint64_t end)
{
    const struct sd_transfer *read = find_read(first);
    const struct sd_transfer *last = followed->transfers.items + count_searched() - 1;
    end = SD_MIN(end, read->copy + sector_size());
    for (const struct sd_transfer *later = read + 1; later <= last; later++) {
        if (later->copy > first)
            end = SD_MIN(end, later->copy);
    }
    uint64_t start = first - (first - read->copy) % SD_LINE;
    uint64_t at = start + SD_LINE;
    while (at < end && is_withheld(at))
        at += SD_LINE;
    return (struct lines){
        .offset = read->sector + (start - read->copy), .at = start, .size = at - start};
}

void sd_inputs_reveal(uint64_t offset, size_t size, bool overwrites)
{
    if (!followed)
        return;
    sd_run_need_stack();
    for (uint64_t at = offset; at < offset + size;) {
        if (!is_withheld(at)) {
            at++;
            continue;
        }
        struct lines lines = find_withheld(at, offset + size);
        at = lines.at + lines.size;
        sd_memory_save(lines.at, lines.size);
        change_shadows(lines.at, lines.size, SD_UNDECIDED, SD_PLAIN);
        if (!overwrites || lines.at < offset || at > offset + size)
            look_at(lines);
    }
}
