#include "sim/machine/checksums.h"

#include "sim/machine/run.h"

#include <nmmintrin.h>
#include <string.h>

typedef struct sd_checksum_result any_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                                               uint64_t);

/* What the last rehearsal on zeros has read, in order. */
static SD_VEC(sd_atom) symbols;

/* Of the rehearsal on stand-ins. */
static size_t repeated_count;
static bool has_strayed;

static struct sd_checksum_result run(const struct sd_checksum_function *function,
                                     const uint64_t *arguments)
{
    return ((any_function *)function->entry)(arguments[0], arguments[1], arguments[2], arguments[3],
                                             arguments[4], arguments[5]);
}

/* A checksum within another is no choice of its own. */
static struct sd_checksum_result run_with(struct sd_decider decider,
                                          const struct sd_checksum_function *function,
                                          const uint64_t *arguments)
{
    const struct sd_decider outer = sd_memory.decider;
    sd_memory.decider = decider;
    sd_memory.decider.is_whole = NULL;
    sd_memory.decider.rehearsal_frame = sd_offset(__builtin_frame_address(0)); /* CK4 */
    struct sd_checksum_result result = run(function, arguments);
    sd_memory.decider = outer;
    return result;
}

static uint8_t note_zero(void *context, sd_atom symbol)
{
    (void)context;
    SD_PUSH(symbols, symbol);
    return 0;
}

static struct sd_checksum_result rehearse_on_zeros(const struct sd_checksum_function *function,
                                                   const uint64_t *arguments)
{
    symbols.count = 0;
    return run_with((struct sd_decider){.decide = note_zero}, function, arguments);
}

static uint8_t stand_in(void *context, sd_atom symbol)
{
    (void)context;
    has_strayed =
        has_strayed || repeated_count == symbols.count || symbols.items[repeated_count++] != symbol;
    return (uint8_t)XXH3_64bits(&symbol, sizeof symbol);
}

/* False if it has read other bytes than on zeros (CK3). */
static bool rehearse_on_stand_ins(const struct sd_checksum_function *function,
                                  const uint64_t *arguments, struct sd_checksum_result *result)
{
    repeated_count = 0;
    has_strayed = false;
    *result = run_with((struct sd_decider){.decide = stand_in}, function, arguments);
    return !has_strayed && repeated_count == symbols.count;
}

static uint64_t within_result(const struct sd_checksum_function *function, uint64_t value)
{
    return function->result_size < sizeof value
               ? value & ((UINT64_C(1) << 8 * function->result_size) - 1)
               : value;
}

/* CK2. A register may hold the last result by chance, so the function must also depend on it. A
 * result of one byte is too likely to equal some other argument. */
static bool continues(const struct sd_checksum_function *function, const uint64_t *arguments)
{
    const struct sd_checksum_chain *chain = &sd_memory.decider.chain;
    if (!chain->is_open || function->result_size < 2)
        return false;
    for (unsigned i = 0; i < function->argument_count; i++) {
        if (within_result(function, arguments[i]) != chain->result)
            continue;
        uint64_t others[SD_REGISTER_ARGUMENTS];
        memcpy(others, arguments, sizeof others);
        others[i] ^= 1;
        uint64_t other = rehearse_on_zeros(function, others).low;
        if (within_result(function, other ^ rehearse_on_zeros(function, arguments).low) != 0)
            return true;
    }
    return false;
}

struct sd_checksum_result sd_checksum_call(const struct sd_checksum_function *function,
                                           const uint64_t *arguments)
{
    struct sd_decider *decider = &sd_memory.decider;
    if (!decider->is_whole)
        return run(function, arguments);
    sd_run_need_stack();
    struct sd_checksum_chain chain = {0};
    if (continues(function, arguments))
        chain = decider->chain;
    struct sd_checksum_result result = rehearse_on_zeros(function, arguments);
    if (symbols.count > 0) {
        const struct sd_checksum_input input = {
            .symbols = symbols.items, .count = symbols.count, .continues = chain.is_open};
        chain.is_torn = chain.is_torn || !decider->is_whole(decider->context, &input);
        chain.is_open = true;
        if (chain.is_torn && !rehearse_on_stand_ins(function, arguments, &result))
            chain = (struct sd_checksum_chain){0};
        if (!chain.is_torn)
            result = run_with(*decider, function, arguments);
    }
    chain.result = within_result(function, result.low);
    decider->chain = chain;
    return result;
}

__attribute__((target("sse4.2"))) static uint32_t crc32c(uint32_t seed, const uint8_t *data,
                                                         size_t size)
{
    sd_memory_inspect(data, size);
    size_t done = 0;
    for (uint64_t word; done + sizeof word <= size; done += sizeof word) {
        memcpy(&word, data + done, sizeof word);
        seed = (uint32_t)_mm_crc32_u64(seed, word);
    }
    for (; done < size; done++)
        seed = _mm_crc32_u8(seed, data[done]);
    return seed;
}

/* As an any_function. */
static struct sd_checksum_result call_crc32c(uint64_t seed, uint64_t data, uint64_t size,
                                             uint64_t fourth, uint64_t fifth, uint64_t sixth)
{
    (void)fourth;
    (void)fifth;
    (void)sixth;
    return (struct sd_checksum_result){.low = crc32c((uint32_t)seed, (const uint8_t *)data, size)};
}

uint32_t sd_crc32c(uint32_t seed, const void *data, size_t size)
{
    if (!sd_memory.decider.is_whole)
        return crc32c(seed, data, size);
    const struct sd_checksum_function function = {
        .entry = (uintptr_t)call_crc32c, .argument_count = 1, .result_size = sizeof seed};
    const uint64_t arguments[SD_REGISTER_ARGUMENTS] = {seed, (uintptr_t)data, size};
    return (uint32_t)sd_checksum_call(&function, arguments).low;
}
