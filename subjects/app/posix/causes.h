/* subjects/app/posix/causes.h: what a list of losses rests on: which rules of the model, and which
 * of the liberties that real file systems do not all take. */
#ifndef SD_SUBJECTS_APP_POSIX_CAUSES_H
#define SD_SUBJECTS_APP_POSIX_CAUSES_H

#include "models/posix/states.h"
#include "oracle/finding.h"

enum {
    SD_OUTPUT_RULE = 17
};

struct sd_posix_causes {
    uint32_t rules;     /* Bit N for rule N. */
    uint32_t liberties; /* A bit for each. */
};

/* The model stands at the crash. */
struct sd_posix_causes sd_posix_causes_of(const struct sd_posix *posix,
                                          const struct sd_posix_state *losses);

/* Sets a fate for each call that has been made and changes something. */
void sd_posix_fates_of(const struct sd_posix *posix, const struct sd_posix_state *losses,
                       enum sd_fate *fates);

/* A bit for each real file system that takes all these liberties. */
uint32_t sd_real_systems_with(uint32_t liberties);

/* Names the rules, and the real file systems that can show the failure. */
const char *sd_posix_causes_text(uint32_t rules, uint32_t systems, struct sd_arena *arena);

/* Whether a failure that rests on these rules takes no more than killing the program. */
bool sd_loses_nothing(uint32_t rules);

#endif
