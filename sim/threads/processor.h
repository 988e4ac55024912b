/* sim/threads/processor.h: what others need to know of a port that uses sundew/processor.h. */
#ifndef SD_SIM_THREADS_PROCESSOR_H
#define SD_SIM_THREADS_PROCESSOR_H

#include "sim/machine/imports.h"

/* Of the port that was loaded last. It has many threads and many points, as a kernel does. */
extern bool sd_port_has_processor;

/* A section is running on one, so what its threads do not share needs no hook. */
extern bool sd_processor_is_watched;

extern const struct sd_import sd_processor_imports[];

#endif
