/* oracle/codes.h: the numbers that stand for names in a key, a shape or a run's identity.
 *
 * Traces, baselines and ledgers store those, so none may depend on the order of an enum. A name's
 * code is its hash. The names that stored files held before that rule keep the codes that they had,
 * by the lists in codes.c. Those lists are closed: a new name needs no line there. */
#ifndef SD_ORACLE_CODES_H
#define SD_ORACLE_CODES_H

#include <stdbool.h>
#include <stdint.h>

enum sd_name_space {
    SD_CALL_NAMES,
    SD_KIND_NAMES,
    SD_DIFFERENCE_NAMES,
    SD_STRATEGY_NAMES,
    SD_TEAR_NAMES,
    SD_ACE_OPERATION_NAMES,
    SD_ACE_RANGE_NAMES,
    SD_PROBLEM_NAMES
};

uint32_t sd_code_of(enum sd_name_space space, const char *name);

/* The name that the closed list has for this code, or NULL. */
const char *sd_listed_name(enum sd_name_space space, uint32_t code);

#endif
