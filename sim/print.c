/* sim/print.c: the printf family for ports. What they print goes into the trace. */
#include "sim/imports.h"
#include "sim/record.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    WIDTH_LIMIT = 1 << 20
};

/* Outlives each call, because a fault may abandon one midway. */
static struct sd_text formatted;

struct conversion {
    char flags[8];
    int width;
    int precision; /* Negative if absent. */
    char length[3];
};

static int read_amount(const char **format, va_list *arguments)
{
    long amount = 0;
    if (**format == '*') {
        ++*format;
        amount = va_arg(*arguments, int);
    }
    for (; **format >= '0' && **format <= '9'; ++*format)
        amount = SD_MIN(amount * 10 + (**format - '0'), (long)INT32_MAX);
    return (int)amount;
}

static void read_letters(const char **format, const char *set, char *letters, size_t size)
{
    size_t count = strspn(*format, set);
    memcpy(letters, *format, SD_MIN(count, size - 1));
    *format += count;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void convert(const struct conversion *how, char letter, va_list *arguments)
{
    char format[24];
    int width = SD_MAX(SD_MIN(how->width, WIDTH_LIMIT), -WIDTH_LIMIT);
    int precision = SD_MIN(how->precision, WIDTH_LIMIT);
    snprintf(format, sizeof format, "%%%s*.*%s%c", how->flags, how->length, letter);
    bool wide = how->length[0] && how->length[0] != 'h';
    if (letter == '%') {
        sd_text_add(&formatted, "%%");
    } else if (letter == 's' && !wide) {
        const char *text = va_arg(*arguments, const char *);
        size_t limit = how->precision < 0 ? SIZE_MAX : (size_t)how->precision;
        sd_text_add(&formatted, format, width,
                    text ? (int)sd_memory_inspect_string(text, limit) : -1, text ? text : "(null)");
    } else if (letter == 'p') {
        sd_text_add(&formatted, format, width, -1, va_arg(*arguments, void *));
    } else if (letter && strchr("diouxXc", letter)) {
        long value = wide ? va_arg(*arguments, long) : va_arg(*arguments, int);
        if (wide)
            sd_text_add(&formatted, format, width, precision, value);
        else
            sd_text_add(&formatted, format, width, precision, (int)value);
    } else if (letter && strchr("aAeEfFgG", letter) && how->length[0] != 'L') {
        sd_text_add(&formatted, format, width, precision, va_arg(*arguments, double));
    } else {
        sd_run_fault(SD_FAULT_CRASH, "the printf conversion %%%s%c is not supported", how->length,
                     letter ? letter : ' ');
    }
}
#pragma GCC diagnostic pop

static int format_text(const char *format, va_list original)
{
    sd_run_need_stack();
    sd_memory_inspect_string(format, SIZE_MAX);
    formatted.count = 0;
    va_list arguments;
    va_copy(arguments, original);
    for (;;) {
        size_t plain = strcspn(format, "%");
        sd_text_bytes(&formatted, format, plain);
        format += plain;
        if (*format++ == '\0')
            break;
        struct conversion how = {.precision = -1};
        read_letters(&format, "-+ #0", how.flags, sizeof how.flags);
        how.width = read_amount(&format, &arguments);
        if (*format == '.') {
            format++;
            how.precision = read_amount(&format, &arguments);
        }
        read_letters(&format, "hljztL", how.length, sizeof how.length);
        convert(&how, *format++, &arguments);
    }
    va_end(arguments);
    return (int)formatted.count;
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
    return character;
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
