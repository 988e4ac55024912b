/* subjects/app/trace.h: the part of a trace that holds a recorded program, with its data. */
#ifndef SD_SUBJECTS_APP_TRACE_H
#define SD_SUBJECTS_APP_TRACE_H

#include "models/formats/xml.h"
#include "oracle/profile.h"

void sd_program_write(const struct sd_settings *settings, xmlNode *root, struct sd_arena *arena);

enum sd_status sd_program_read(const struct sd_stored_recording *stored,
                               struct sd_settings *settings, struct sd_error *err);

#endif
