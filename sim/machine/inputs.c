#include "sim/machine/inputs.h"

#include "sim/machine/device.h"
#include "sim/machine/run.h"
#include "sim/machine/shadows.h"

#include <assert.h>
#include <string.h>

enum {
    WRITE_LIMIT = 1 << 20 /* A run that writes more sectors is not worth its list. */
};

static struct sd_inputs *followed;

static size_t sector_size(void)
{
    return sd_device.model.geometry.write_size;
}

void sd_inputs_clear(struct sd_inputs *inputs)
{
    inputs->list.count = inputs->writes.count = 0;
    inputs->is_incomplete = false;
    sd_map_clear(&inputs->sectors);
    sd_map_clear(&inputs->lines);
    sd_map_clear(&inputs->last_writes);
}

void sd_inputs_free(struct sd_inputs *inputs)
{
    free(inputs->list.items);
    free(inputs->writes.items);
    sd_map_free(&inputs->sectors);
    sd_map_free(&inputs->lines);
    sd_map_free(&inputs->last_writes);
}

/* IN2 */
static void decide_agreed(uint64_t line, const struct sd_line_versions *versions)
{
    sd_memory_save(line, SD_LINE);
    for (size_t i = 0; i < SD_LINE; i++) {
        if (*sd_shadow(line + i) & SD_UNDECIDED && !(versions->differing >> i & 1)) {
            *sd_address(line + i) = versions->bytes[i];
            *sd_shadow(line + i) &= (uint8_t)~SD_UNDECIDED;
        }
    }
}

/* Of a line that holds an undecided byte. */
static struct sd_line_versions versions_of(uint64_t line, sd_atom *symbol)
{
    size_t first = 0;
    while (!(*sd_shadow(line + first) & SD_UNDECIDED))
        first++;
    *symbol = sd_memory.origins[line + first];
    struct sd_line_versions versions;
    sd_memory.decider.describe(sd_memory.decider.context, *symbol, &versions);
    for (size_t i = 0; i < SD_LINE; i++) {
        if (!(*sd_shadow(line + i) & SD_UNDECIDED))
            versions.bytes[i] = *sd_address(line + i);
    }
    return versions;
}

/* IN1. With `inputs`, it also does IN2. A sector whose versions agree has the answer of its bytes.
 */
static bool answer_sector(uint64_t offset, struct sd_inputs *inputs, XXH128_hash_t *answer)
{
    static SD_VEC(uint8_t) scratch;
    uint64_t start = SD_DEVICE_START + offset;
    size_t size = sector_size();
    sd_memory_populate(start, size);
    if (!(sd_shadows_of(start, size).any & SD_UNDECIDED)) {
        *answer = XXH3_128bits(sd_address(start), size);
        return true;
    }
    if (!sd_memory.decider.describe)
        return false;
    XXH128_hash_t others = {0};
    SD_RESERVE(scratch, size);
    uint8_t *bytes = memcpy(scratch.items, sd_address(start), size);
    for (uint64_t line = start; line < start + size; line += SD_LINE) {
        if (!(sd_shadows_of(line, SD_LINE).any & SD_UNDECIDED))
            continue;
        sd_atom symbol;
        struct sd_line_versions versions = versions_of(line, &symbol);
        memcpy(bytes + (line - start), versions.bytes, SD_LINE);
        if (versions.differing)
            sd_digest_add(&others, SD_DIGEST(line, SD_DIGEST_WORDS(versions.digest)));
        if (inputs) {
            sd_map_put(&inputs->lines, symbol / SD_LINE,
                       (uint32_t)((line - SD_DEVICE_START) / SD_LINE) + 1);
            decide_agreed(line, &versions);
        }
    }
    *answer = XXH3_128bits(bytes, size);
    sd_digest_add(answer, others);
    return true;
}

bool sd_inputs_ask(struct sd_inputs *inputs, uint64_t offset, bool is_byte)
{
    struct sd_input input = {.offset = offset, .is_byte = is_byte};
    if (is_byte) {
        assert(*sd_shadow(SD_DEVICE_START + offset) & SD_UNDECIDED); /* IN1 */
        input.answer.low64 = sd_memory.decider.decide(sd_memory.decider.context,
                                                      sd_memory.origins[SD_DEVICE_START + offset]);
    } else if (answer_sector(offset, NULL, &input.answer)) {
        sd_map_put(&inputs->sectors, offset, 1);
    } else {
        return false;
    }
    SD_PUSH(inputs->list, input);
    return true;
}

uint64_t sd_inputs_place(const struct sd_inputs *inputs, sd_atom symbol)
{
    uint32_t line = sd_map_get(&inputs->lines, symbol / SD_LINE);
    assert(line > 0);
    return (uint64_t)(line - 1) * SD_LINE + symbol % SD_LINE;
}

/* IN3 */
static uint8_t note_decision(void *context, sd_atom symbol)
{
    const struct sd_decider *decider = &followed->decider;
    size_t before = decider->count_branchings(context);
    uint8_t value = decider->decide(context, symbol);
    if (decider->count_branchings(context) > before && !followed->is_incomplete)
        SD_PUSH(followed->list, (struct sd_input){.offset = sd_inputs_place(followed, symbol),
                                                  .is_byte = true,
                                                  .answer.low64 = value});
    return value;
}

void sd_inputs_follow(struct sd_inputs *inputs)
{
    assert(!followed != !inputs);
    if (inputs) {
        inputs->decider = sd_memory.decider;
        sd_memory.write_count = 0;
        if (sd_memory.decider.describe)
            sd_memory.decider.decide = note_decision;
    } else {
        sd_memory.decider = followed->decider;
    }
    followed = inputs;
}

static bool is_written(uint64_t sector)
{
    uint32_t position = sd_map_get(&followed->last_writes, sector);
    return position && position <= sd_memory.write_count &&
           followed->writes.items[position - 1] == sector;
}

void sd_inputs_note_read(uint64_t offset, size_t size)
{
    if (!followed || followed->is_incomplete)
        return;
    if (sd_offset(__builtin_frame_address(0)) < SD_STACK_END)
        sd_run_need_stack();
    for (uint64_t sector = offset; sector < offset + size; sector += sector_size()) {
        bool is_known = sd_map_get(&followed->sectors, sector);
        sd_memory_populate(SD_DEVICE_START + sector, sector_size());
        if (is_written(sector) ||
            (is_known &&
             !(sd_shadows_of(SD_DEVICE_START + sector, sector_size()).any & SD_UNDECIDED)))
            continue;
        struct sd_input input = {.offset = sector};
        if (!answer_sector(sector, followed, &input.answer)) {
            followed->is_incomplete = true;
            return;
        }
        if (!is_known)
            SD_PUSH(followed->list, input);
        sd_map_put(&followed->sectors, sector, 1);
    }
}

void sd_inputs_note_write(uint64_t offset, size_t size)
{
    if (!followed || followed->is_incomplete)
        return;
    sd_run_need_stack();
    followed->writes.count = sd_memory.write_count;
    for (uint64_t sector = offset; sector < offset + size; sector += sector_size()) {
        if (is_written(sector))
            continue;
        SD_PUSH(followed->writes, sector);
        sd_memory.write_count++;
        sd_map_put(&followed->last_writes, sector, sd_memory.write_count);
    }
    followed->is_incomplete = followed->writes.count > WRITE_LIMIT;
}

void sd_inputs_give_up(void)
{
    if (followed)
        followed->is_incomplete = true;
}
