/* The host formats one conversion at a time, once the memory that it will read has been checked. */
#include "sim/libc/format.h"

#include "sim/machine/imports.h"
#include "sim/machine/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

enum {
    WIDTH_LIMIT = 1 << 20,
    ARGUMENT_LIMIT = 256
};

/* Integers and pointers are passed alike. */
enum type {
    WORD,
    DOUBLE,
    LONG_DOUBLE
};

struct arguments {
    uint8_t types[ARGUMENT_LIMIT + 1]; /* By position, which counts from 1. */
    union value {
        long word;
        double real;
        long double long_real;
    } values[ARGUMENT_LIMIT + 1];
    int count;
};

struct amount {
    int value;
    int position; /* Of the argument that holds the value instead, or 0. */
};

struct conversion {
    char flags[8];
    struct amount width;
    struct amount precision; /* Negative if absent. */
    char length[3];
    char letter;
    int position; /* 0 if it takes no argument. */
};

struct reader {
    const char *next;
    int taken; /* Arguments without a number. */
};

static bool is_in(char letter, const char *set)
{
    return letter && strchr(set, letter);
}

static int read_number(struct reader *reader)
{
    long number = 0;
    for (; is_in(*reader->next, "0123456789"); reader->next++)
        number = SD_MIN(number * 10 + (*reader->next - '0'), (long)INT32_MAX);
    return (int)number;
}

/* Reads "N$". 0 if there is none. */
static int read_position(struct reader *reader)
{
    struct reader ahead = *reader;
    int position = read_number(&ahead);
    if (position == 0 || *ahead.next != '$')
        return 0;
    reader->next = ahead.next + 1;
    return position;
}

static struct amount read_amount(struct reader *reader)
{
    if (*reader->next != '*')
        return (struct amount){.value = read_number(reader)};
    reader->next++;
    int position = read_position(reader);
    return (struct amount){.position = position ? position : ++reader->taken};
}

/* Begins after the percent sign. */
static struct conversion read_conversion(struct reader *reader)
{
    struct conversion how = {.position = read_position(reader), .precision.value = -1};
    for (; is_in(*reader->next, "-+ #0'I"); reader->next++) {
        if (!strchr(how.flags, *reader->next))
            how.flags[strlen(how.flags)] = *reader->next;
    }
    how.width = read_amount(reader);
    if (*reader->next == '.') {
        reader->next++;
        how.precision = read_amount(reader);
    }
    if (is_in(*reader->next, "hlqjzZtL"))
        how.length[0] = *reader->next++;
    if (is_in(how.length[0], "hl") && *reader->next == how.length[0])
        how.length[1] = *reader->next++;
    how.letter = *reader->next;
    if (!is_in(how.letter, "diouxXbBcCsSpnaAeEfFgGm%"))
        sd_run_fault(SD_FAULT_LIMIT, "Sundew lacks the printf conversion %%%s%.1s", how.length,
                     reader->next);
    reader->next++;
    if (is_in(how.letter, "m%"))
        how.position = 0;
    else if (how.position == 0)
        how.position = ++reader->taken;
    return how;
}

static enum type type_of(const struct conversion *how)
{
    if (!is_in(how->letter, "aAeEfFgG"))
        return WORD;
    return is_in(how->length[0], "Lq") || strcmp(how->length, "ll") == 0 ? LONG_DOUBLE : DOUBLE;
}

static void expect_argument(struct arguments *arguments, int position, enum type type)
{
    if (position > ARGUMENT_LIMIT)
        sd_run_fault(SD_FAULT_LIMIT, "Sundew's printf takes at most %d arguments", ARGUMENT_LIMIT);
    while (arguments->count < position)
        arguments->types[++arguments->count] = WORD;
    arguments->types[position] = (uint8_t)type;
}

/* Conversions may name the arguments in any order, so all their types must be known first. */
static void fetch_arguments(struct arguments *arguments, const char *format, va_list original)
{
    arguments->count = 0;
    arguments->values[0].word = 0;
    for (struct reader reader = {format, 0}; (reader.next = strchr(reader.next, '%'));) {
        reader.next++;
        struct conversion how = read_conversion(&reader);
        expect_argument(arguments, how.width.position, WORD);
        expect_argument(arguments, how.precision.position, WORD);
        expect_argument(arguments, how.position, type_of(&how));
    }
    va_list list;
    va_copy(list, original);
    for (int i = 1; i <= arguments->count; i++) {
        if (arguments->types[i] == LONG_DOUBLE)
            arguments->values[i].long_real = va_arg(list, long double);
        else if (arguments->types[i] == DOUBLE)
            arguments->values[i].real = va_arg(list, double);
        else
            arguments->values[i].word = va_arg(list, long);
    }
    va_end(list);
}

static int value_of(struct amount amount, const struct arguments *arguments)
{
    return amount.position ? (int)arguments->values[amount.position].word : amount.value;
}

static bool is_wide(const struct conversion *how)
{
    return is_in(how->letter, "CS") || is_in(how->length[0], "lqjzZtL");
}

/* Every wide character takes at least one of the bytes that the precision allows. */
static void inspect_text(const void *text, bool wide, int precision)
{
    size_t limit = precision < 0 ? SIZE_MAX : (size_t)precision;
    if (text && !wide)
        sd_memory_inspect_string(text, limit);
    for (const wchar_t *next = text; text && wide && limit > 0; limit--, next++) {
        sd_memory_inspect(next, sizeof *next);
        if (*next == L'\0')
            break;
    }
}

static void store_count(const struct conversion *how, void *address, size_t count)
{
    size_t size = is_wide(how) ? sizeof(long) : sizeof(int);
    if (how->length[0] == 'h')
        size = how->length[1] ? sizeof(char) : sizeof(short);
    sd_port_store(address, &count, size);
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
/* False if a wide character has no encoding. */
static bool add_by_host(struct sd_text *text, const char *format, ...)
{
    char *part = NULL;
    va_list list;
    va_start(list, format);
    errno = SD_LIBRARY->error_number; /* For %m. */
    int length = vasprintf(&part, format, list);
    va_end(list);
    if (length < 0)
        return false;
    sd_text_bytes(text, part, (size_t)length);
    free(part);
    return true;
}
#pragma GCC diagnostic pop

static bool convert(struct sd_text *text, const struct conversion *how,
                    const struct arguments *arguments)
{
    const union value *value = &arguments->values[how->position];
    int width = value_of(how->width, arguments);
    int precision = value_of(how->precision, arguments);
    bool is_text = is_in(how->letter, "sS");
    if (labs(width) > WIDTH_LIMIT || (precision > WIDTH_LIMIT && !is_text))
        sd_run_fault(SD_FAULT_LIMIT, "Sundew's printf pads to at most %d bytes", WIDTH_LIMIT);
    if (how->letter == 'n') {
        store_count(how, (void *)value->word, text->count);
        return true;
    }
    char format[24];
    snprintf(format, sizeof format, "%%%s*.*%s%c", how->flags, how->length, how->letter);
    if (is_text)
        inspect_text((const void *)value->word, is_wide(how), precision);
    if (type_of(how) == LONG_DOUBLE)
        return add_by_host(text, format, width, precision, value->long_real);
    if (type_of(how) == DOUBLE)
        return add_by_host(text, format, width, precision, value->real);
    return add_by_host(text, format, width, precision, value->word);
}

int sd_port_format(struct sd_text *text, const char *format, va_list list)
{
    sd_run_need_stack();
    sd_memory_inspect_string(format, SIZE_MAX);
    struct arguments arguments;
    fetch_arguments(&arguments, format, list);
    text->count = 0;
    for (struct reader reader = {format, 0};;) {
        size_t plain = strcspn(reader.next, "%");
        sd_text_bytes(text, reader.next, plain);
        reader.next += plain;
        if (*reader.next++ == '\0')
            return (int)text->count;
        struct conversion how = read_conversion(&reader);
        if (!convert(text, &how, &arguments)) {
            sd_port_store(&SD_LIBRARY->error_number, &(int){EILSEQ}, sizeof(int));
            return -1;
        }
    }
}
