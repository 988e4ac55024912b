#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void sd_error_set(struct sd_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
}

void sd_error_locate(struct sd_error *err, const char *file, long line)
{
    struct sd_error cause = *err;
    if (line > 0)
        sd_error_set(err, "%s:%ld: %s", file, line, cause.message);
    else
        sd_error_set(err, "%s: %s", file, cause.message);
}

const char *sd_errno_name(int number)
{
    const char *name = strerrorname_np(number);
    return name ? name : "an unknown error";
}
