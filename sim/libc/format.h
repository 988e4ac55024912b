/* sim/libc/format.h: printf's conversions, as the GNU C library makes them, on a port's memory. */
#ifndef SD_SIM_LIBC_FORMAT_H
#define SD_SIM_LIBC_FORMAT_H

#include "base/text.h"

#include <stdarg.h>

/* Replaces the contents of `text`, and returns what printf would. For the running port. */
int sd_port_format(struct sd_text *text, const char *format, va_list list);

#endif
