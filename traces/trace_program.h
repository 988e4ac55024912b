/* traces/trace_program.h: the part of a trace that holds a recorded program, with its data. */
#ifndef SD_TRACES_TRACE_PROGRAM_H
#define SD_TRACES_TRACE_PROGRAM_H

#include "models/formats/xml.h"
#include "models/reference/program.h"

void sd_trace_write_program(xmlNode *parent, const struct sd_program *program,
                            struct sd_arena *arena);

/* The program lies wholly in the arena. */
enum sd_status sd_trace_read_program(const struct sd_xml *xml, const xmlNode *root,
                                     struct sd_program *program, struct sd_error *err);

#endif
