#include "explore/fuzz/feedback.h"

#include "models/devices/event.h"

#include <string.h>

enum {
    STRETCH_EFFORT = 200
};

const char *const sd_feedback_names[SD_FEEDBACK_KIND_COUNT] = {"full", "branch", "none"};

static uint64_t mix(uint64_t number)
{
    number *= UINT64_C(0x9e3779b97f4a7c15);
    return (number ^ number >> 32) * UINT64_C(0x9e3779b97f4a7c15);
}

static uint32_t bit_length(uint64_t number)
{
    return number ? 64 - (uint32_t)__builtin_clzll(number) : 0;
}

void sd_feedback_begin(struct sd_feedback *feedback)
{
    while (feedback->touched_count > 0)
        feedback->counts[feedback->touched[--feedback->touched_count]] = 0;
    feedback->previous = 0;
    feedback->stores = 0;
    feedback->has_new_alias = false;
    if (feedback->flags)
        memset(feedback->flags, 0, feedback->flag_words * sizeof *feedback->flags);
}

void sd_feedback_access(struct sd_feedback *feedback, uint32_t place, uint64_t offset, size_t size,
                        bool writes)
{
    /* One copy instruction does different things to a line, by its size and alignment. */
    uint32_t shape = 0;
    if (size > SD_WORD)
        shape = (size > SD_LINE ? 8U : 0) | (offset % SD_WORD ? 0 : 4U) |
                (size % SD_WORD ? 0 : 2U) | 1U;
    uint32_t id = (uint32_t)(mix((uint64_t)shape << 32 | place) >> 32);
    uint32_t slot = (id ^ feedback->previous >> 1) % SD_PATH_SLOTS;
    feedback->previous = id;
    feedback->effort += 1 + size / SD_LINE;
    if (feedback->counts[slot] == 0)
        feedback->touched[feedback->touched_count++] = slot;
    if (writes && feedback->counts[slot] == 0)
        feedback->stores += mix(id);
    if (feedback->counts[slot] < UINT8_MAX)
        feedback->counts[slot]++;
}

void sd_feedback_alias(struct sd_feedback *feedback, uint32_t store, uint32_t load)
{
    uint64_t hash = mix((uint64_t)store << 32 | load) >> 32;
    uint8_t *known = &feedback->known->aliases[hash / 8 % SD_PATH_SLOTS];
    uint8_t bit = (uint8_t)(1U << hash % 8);
    if (*known & bit || __atomic_fetch_or(known, bit, __ATOMIC_RELAXED) & bit)
        return;
    __atomic_fetch_add(&feedback->known->alias_count, 1, __ATOMIC_RELAXED);
    feedback->has_new_alias = true;
}

/* 1, 2, 3, 4-7, 8-15, 16-31, 32-127, and more. */
static unsigned bucket_of(uint8_t count)
{
    if (count < 4)
        return count - 1U;
    if (count < 32)
        return bit_length(count);
    return count < 128 ? 6 : 7;
}

static enum sd_novelty add_paths(struct sd_feedback *feedback, enum sd_phase phase)
{
    enum sd_novelty novelty = SD_NOTHING_NEW;
    for (size_t i = 0; i < feedback->touched_count; i++) {
        uint32_t slot = feedback->touched[i];
        uint8_t bit = (uint8_t)(1U << bucket_of(feedback->counts[slot]));
        uint8_t *known = &feedback->known->paths[(slot + mix(phase)) % SD_PATH_SLOTS];

        uint8_t before = *known & bit ? bit : __atomic_fetch_or(known, bit, __ATOMIC_RELAXED);
        if (before & bit)
            continue;
        __atomic_fetch_add(&feedback->known->path_count, 1, __ATOMIC_RELAXED);
        novelty = before ? SD_MAX(novelty, SD_NEW_COUNT) : SD_NEW_PATH;
    }
    return novelty;
}

static bool add_branches(struct sd_feedback *feedback, enum sd_phase phase, uint64_t *signature)
{
    bool is_new = false;
    for (size_t i = 0; i < feedback->flag_words; i++) {
        uint64_t bits = feedback->flags[i] << phase;
        *signature += bits ? mix(mix(bits) + i) : 0;
        if (!(bits & ~feedback->known->branches[i]))
            continue;
        uint64_t before = __atomic_fetch_or(&feedback->known->branches[i], bits, __ATOMIC_RELAXED);
        for (unsigned shift = 0; shift < 64; shift += 8) {
            if (bits >> shift & UINT8_MAX && !(before >> shift & UINT8_MAX))
                __atomic_fetch_add(&feedback->known->branch_count, 1, __ATOMIC_RELAXED);
        }
        is_new = true;
    }
    return is_new;
}

enum sd_novelty sd_feedback_end(struct sd_feedback *feedback, enum sd_phase phase)
{

    feedback->effort += STRETCH_EFFORT;
    feedback->signature = phase;
    enum sd_novelty novelty = add_paths(feedback, phase);
    bool has_new_branch = add_branches(feedback, phase, &feedback->signature);
    if (feedback->kind != SD_FULL_FEEDBACK)
        return feedback->kind == SD_BRANCH_FEEDBACK && has_new_branch ? SD_NEW_BRANCH
                                                                      : SD_NOTHING_NEW;
    feedback->signature = feedback->stores + phase;
    novelty = feedback->has_new_alias ? SD_NEW_PATH : novelty;
    return has_new_branch ? SD_MAX(novelty, SD_NEW_BRANCH) : novelty;
}

bool sd_feedback_wants_crashes(struct sd_feedback *feedback, struct sd_random *random)
{
    uint8_t *checks = &feedback->checks[(mix(feedback->signature) >> 32) % SD_SIGNATURE_SLOTS];
    if (feedback->kind == SD_NO_FEEDBACK)
        return true;
    if (!sd_one_in(random, 1 + 16U * *checks))
        return false;
    if (*checks < UINT8_MAX)
        ++*checks;
    return true;
}
