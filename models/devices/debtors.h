/* models/devices/debtors.h: the threads that owe a pending piece, in one word.
 *
 * Pieces are copied at every step, and nearly all are owed by the first few threads. A set of those
 * is its own mask, and 0 is the empty one. Any other set is a number in a table of this process. */
#ifndef SD_MODELS_DEVICES_DEBTORS_H
#define SD_MODELS_DEVICES_DEBTORS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SD_MASKED_DEBTORS = 31
};

uint32_t sd_debtors_add_listed(uint32_t debtors, unsigned thread);
bool sd_debtors_list(uint32_t debtors, unsigned thread);

static inline uint32_t sd_debtors_with(uint32_t debtors, unsigned thread)
{
    if (thread < SD_MASKED_DEBTORS && !(debtors >> SD_MASKED_DEBTORS))
        return debtors | 1U << thread;
    return sd_debtors_add_listed(debtors, thread);
}

static inline bool sd_is_debtor(uint32_t debtors, unsigned thread)
{
    if (debtors >> SD_MASKED_DEBTORS)
        return sd_debtors_list(debtors, thread);
    return thread < SD_MASKED_DEBTORS && debtors >> thread & 1;
}

#endif
