/* models/reference/unchecked.h: reading a call for one who has limits of its own. */
#ifndef SD_MODELS_REFERENCE_UNCHECKED_H
#define SD_MODELS_REFERENCE_UNCHECKED_H

#include "models/reference/call.h"

/* sd_call_parse without sd_call_check. */
enum sd_status sd_call_parse_unchecked(const struct sd_words *words, struct sd_call *call,
                                       struct sd_error *err);

#endif
