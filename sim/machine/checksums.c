#include "sim/machine/checksums.h"

#include "base/digest.h"
#include "sim/machine/shadows.h"

#include <nmmintrin.h>
#include <string.h>

typedef struct sd_checksum_result any_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                                               uint64_t);

/* What the last rehearsal on zeros has read, in order. */
static SD_VEC(sd_atom) symbols;

/* Of the rehearsal on stand-ins. */
static size_t repeated_count;
static bool has_strayed;

static struct sd_map stood_in; /* The symbols of this recovery's torn checksums. */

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
    sd_memory.decider.has_stand_ins = false;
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

/* ---- Doubt ---- */

/* The explorer takes any failure as a reason to use real checksums (CK5). */
static _Noreturn void doubt(void)
{
    sd_run_fault(SD_FAULT_LIMIT, "a checksum cannot be taken as one choice");
}

void sd_checksum_note_load(sd_atom symbol)
{
    sd_memory.decider.has_lost_stand_in |= sd_map_get(&stood_in, symbol) != 0;
}

static void note_stand_ins(void)
{
    if (!sd_memory.decider.has_stand_ins)
        sd_map_clear(&stood_in);
    sd_memory.decider.has_stand_ins = true;
    SD_EACH(symbol, symbols)
        sd_map_put(&stood_in, *symbol, 1);
}

/* Of the result, and of the decided bytes that the function may have stored through a pointer. */
static XXH128_hash_t digest_effect(const struct sd_checksum_function *function,
                                   const uint64_t *arguments, struct sd_checksum_result result)
{
    XXH128_hash_t digest = SD_DIGEST(within_result(function, result.low), symbols.count);
    for (unsigned i = 0; i < function->argument_count; i++) {
        uint64_t start = sd_offset((const void *)arguments[i]);
        uint64_t end = start + SD_MIN(sd_memory_reach(start), (uint64_t)function->output_sizes[i]);
        for (uint64_t at = start; at < end; at += SD_WORD) {
            uint64_t word = 0;
            size_t size = SD_MIN(end - at, (uint64_t)SD_WORD);
            struct sd_shadows shadows = sd_shadows_of(at, size);
            if (shadows.all & SD_READABLE && !(shadows.any & SD_UNDECIDED))
                memcpy(&word, sd_address(at), size);
            digest = SD_DIGEST(SD_DIGEST_WORDS(digest), word);
        }
    }
    return digest;
}

/* After a rehearsal on zeros, which gave `result`. False under CK3. */
static bool vet(const struct sd_checksum_function *function, const uint64_t *arguments,
                struct sd_checksum_result result)
{
    if (function->is_built_in)
        return true;
    XXH128_hash_t first = digest_effect(function, arguments, result);
    result = rehearse_on_zeros(function, arguments);
    if (!XXH128_isEqual(first, digest_effect(function, arguments, result)))
        doubt();
    if (symbols.count == 0)
        return true;
    if (!rehearse_on_stand_ins(function, arguments, &result))
        return false;
    if (XXH128_isEqual(first, digest_effect(function, arguments, result)))
        doubt();
    return true;
}

/* ---- Chains ---- */

/* The index of an argument that equals the last result, or their count. */
static unsigned find_seed(const struct sd_checksum_function *function, const uint64_t *arguments)
{
    const struct sd_checksum_chain *chain = &sd_memory.decider.chain;
    unsigned index = chain->is_open && function->result_size > 1 ? 0 : function->argument_count;
    while (index < function->argument_count &&
           within_result(function, arguments[index]) != chain->result)
        index++;
    return index;
}

/* CK2. A register may hold the last result by chance. */
static bool depends_on(const struct sd_checksum_function *function, const uint64_t *arguments,
                       unsigned index)
{
    uint64_t others[SD_REGISTER_ARGUMENTS];
    memcpy(others, arguments, sizeof others);
    others[index] ^= 1;
    uint64_t other = rehearse_on_zeros(function, others).low;
    return within_result(function, other ^ rehearse_on_zeros(function, arguments).low) != 0;
}

/* An unrelated checksum may well begin with such a value: a CRC of zeros from 0 is 0. */
static bool is_common_seed(const struct sd_checksum_function *function, const uint64_t *arguments,
                           uint64_t result)
{
    bool is_common = result == 0 || result == within_result(function, UINT64_MAX);
    for (unsigned i = 0; i < function->argument_count; i++)
        is_common = is_common || result == within_result(function, arguments[i]);
    return is_common;
}

/* ---- A call ---- */

/* After a rehearsal on zeros that has read some symbols. */
static struct sd_checksum_result choose(const struct sd_checksum_function *function,
                                        const uint64_t *arguments, struct sd_checksum_chain *chain)
{
    const struct sd_decider *decider = &sd_memory.decider;
    const struct sd_checksum_input input = {
        .symbols = symbols.items, .count = symbols.count, .continues = chain->is_open};
    chain->is_torn = chain->is_torn || !decider->is_whole(decider->context, &input);
    chain->is_open = true;
    if (!chain->is_torn)
        return run_with(*decider, function, arguments);
    struct sd_checksum_result result;
    if (!rehearse_on_stand_ins(function, arguments, &result))
        doubt();
    note_stand_ins();
    return result;
}

struct sd_checksum_result sd_checksum_call(const struct sd_checksum_function *function,
                                           const uint64_t *arguments)
{
    struct sd_decider *decider = &sd_memory.decider;
    if (!decider->is_whole)
        return run(function, arguments);
    sd_run_need_stack();
    if (decider->has_lost_stand_in)
        doubt();
    struct sd_checksum_chain chain = {0};
    struct sd_checksum_result result = rehearse_on_zeros(function, arguments);
    unsigned seed = find_seed(function, arguments);
    bool may_continue = seed < function->argument_count;
    if ((symbols.count > 0 || may_continue) && !vet(function, arguments, result)) {
        decider->chain = chain;
        return run_with(*decider, function, arguments);
    }
    if (may_continue && depends_on(function, arguments, seed))
        chain = decider->chain;
    if (symbols.count > 0)
        result = choose(function, arguments, &chain);
    chain.result = within_result(function, result.low);
    if (!chain.is_torn && is_common_seed(function, arguments, chain.result))
        chain.is_open = false;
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
    const struct sd_checksum_function function = {.entry = (uintptr_t)call_crc32c,
                                                  .argument_count = 1,
                                                  .result_size = sizeof seed,
                                                  .is_built_in = true};
    const uint64_t arguments[SD_REGISTER_ARGUMENTS] = {seed, (uintptr_t)data, size};
    return (uint32_t)sd_checksum_call(&function, arguments).low;
}
