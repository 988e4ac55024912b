/* models/formats/store_log.h: recordings in the format of pmemcheck's store log. */
#ifndef SD_MODELS_FORMATS_STORE_LOG_H
#define SD_MODELS_FORMATS_STORE_LOG_H

#include "models/formats/pmem.h"

/* The locations must have their lines. */
void sd_store_log_write(struct sd_text *text, const struct sd_recording *recording,
                        const struct sd_code_locations *locations, const char *pool);

/* Cuts `text` up. The recording must be empty but for its size and its pool. Where the log
 * registers several files, the one that has the same name as `pool` is taken. */
enum sd_status sd_store_log_parse(char *text, const char *file, const char *pool,
                                  struct sd_recording *recording,
                                  struct sd_code_locations *locations, struct sd_error *err);

#endif
