/* sim/libc/print.c: the printf family for ports. What they print goes into the trace. */
#include "sim/libc/format.h"
#include "sim/machine/event_log.h"
#include "sim/machine/imports.h"

#include <string.h>

/* Outlives each call, because a fault may abandon one midway. */
static struct sd_text formatted;

static int format_text(const char *format, va_list arguments)
{
    return sd_port_format(&formatted, format, arguments);
}

static int port_vsnprintf(char *buffer, size_t size, const char *format, va_list arguments)
{
    int length = format_text(format, arguments);
    if (size > 0) {
        size_t kept = SD_MIN(formatted.count, size - 1);
        formatted.items[kept] = '\0';
        sd_port_store(buffer, formatted.items, kept + 1);
    }
    return length;
}

static int port_vsprintf(char *buffer, const char *format, va_list arguments)
{
    return port_vsnprintf(buffer, SIZE_MAX, format, arguments);
}

static int port_vprintf(const char *format, va_list arguments)
{
    int length = format_text(format, arguments);
    sd_record_output(formatted.items, formatted.count);
    return length;
}

static int port_vfprintf(const void *stream, const char *format, va_list arguments)
{
    (void)stream;
    return port_vprintf(format, arguments);
}

/* The body of a variadic function that forwards to one that takes `arguments`. */
#define FORWARD(call)                                                                              \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    int length = (call);                                                                           \
    va_end(arguments);                                                                             \
    return length

static int port_snprintf(char *buffer, size_t size, const char *format, ...)
{
    FORWARD(port_vsnprintf(buffer, size, format, arguments));
}

static int port_sprintf(char *buffer, const char *format, ...)
{
    FORWARD(port_vsprintf(buffer, format, arguments));
}

static int port_printf(const char *format, ...)
{
    FORWARD(port_vprintf(format, arguments));
}

static int port_fprintf(const void *stream, const char *format, ...)
{
    FORWARD(port_vfprintf(stream, format, arguments));
}

static int port_fputs(const char *text)
{
    sd_record_output(text, sd_memory_inspect_string(text, SIZE_MAX));
    return 0;
}

static int port_putchar(int character)
{
    sd_record_output(&(char){(char)character}, 1);
    return (unsigned char)character;
}

static int port_puts(const char *text)
{
    port_fputs(text);
    return port_putchar('\n');
}

static size_t port_fwrite(const char *bytes, size_t size, size_t count)
{
    sd_memory_inspect(bytes, size * count);
    sd_record_output(size && count ? bytes : "", size * count);
    return count;
}

static int port_fflush(void)
{
    return 0;
}

static _Noreturn void report_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_text(format, arguments);
    va_end(arguments);
    sd_run_fault(SD_FAULT_REPORTED, "%.*s", (int)strcspn(formatted.items, "\n"), formatted.items);
}

/* There are only two streams and they go to the same place, so stream arguments are ignored. */
const struct sd_import sd_print_imports[] = {
    SD_IMPORT("snprintf", port_snprintf),
    SD_IMPORT("vsnprintf", port_vsnprintf),
    SD_IMPORT("sprintf", port_sprintf),
    SD_IMPORT("vsprintf", port_vsprintf),
    SD_IMPORT("printf", port_printf),
    SD_IMPORT("vprintf", port_vprintf),
    SD_IMPORT("fprintf", port_fprintf),
    SD_IMPORT("vfprintf", port_vfprintf),
    SD_IMPORT("puts", port_puts),
    SD_IMPORT("perror", port_puts),
    SD_IMPORT("fputs", port_fputs),
    SD_IMPORT("putchar", port_putchar),
    SD_IMPORT("putc", port_putchar),
    SD_IMPORT("fputc", port_putchar),
    SD_IMPORT("fwrite", port_fwrite),
    SD_IMPORT("fflush", port_fflush),
    SD_IMPORT("sundew_error", report_error),
    {"stdout", NULL, &SD_LIBRARY->streams[0]},
    {"stderr", NULL, &SD_LIBRARY->streams[1]},
    {0},
};
