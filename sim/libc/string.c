/* sim/libc/string.c: string.h for ports. Copies carry undecided bytes along; searches and
 * comparisons inspect bytes only up to the one that settles the answer. */
#include "sim/machine/imports.h"
#include "sim/machine/memory.h"

#include <string.h>
#include <strings.h>

static const struct sd_store bulk = {.kind = SD_STORE, .grain = 0};

void sd_port_store(void *destination, const void *host_bytes, size_t size)
{
    sd_memory_overwrite(destination, size, bulk);
    if (size > 0)
        memcpy(destination, host_bytes, size);
}

void *sd_port_memmove(void *destination, const void *source, size_t size)
{
    sd_memory_copy(destination, source, size, bulk);
    return destination;
}

void *sd_port_memset(void *destination, int byte, size_t size)
{
    sd_memory_overwrite(destination, size, bulk);
    return size ? memset(destination, byte, size) : destination;
}

static void *port_mempcpy(char *destination, const void *source, size_t size)
{
    return (char *)sd_port_memmove(destination, source, size) + size;
}

static void port_bzero(void *destination, size_t size)
{
    sd_port_memset(destination, 0, size);
}

static int byte_at(const void *base, size_t index)
{
    const char *address = (const char *)base + index;
    sd_memory_inspect_string(address, 1);
    return (unsigned char)*address;
}

/* The host's functions promise only a sign, and their magnitude depends on the processor. */
static int sign(int difference)
{
    return (difference > 0) - (difference < 0);
}

/* An undecided byte need only be known to be lower, equal or higher. */
static int compare_bytes(const char *a, const char *b)
{
    if (sd_memory.decider.compare && *sd_shadow(sd_offset(a)) & SD_UNDECIDED)
        return sd_memory_compare(a, (sd_atom)byte_at(b, 0));
    sd_atom value = (sd_atom)byte_at(a, 0);
    return -sd_memory_compare(b, value);
}

static int port_memcmp(const void *a, const void *b, size_t size)
{
    unsigned shadows =
        sd_memory_check(a, size, SD_READABLE) | sd_memory_check(b, size, SD_READABLE);
    if (size > 0 && !(shadows & SD_UNDECIDED))
        return sign(memcmp(a, b, size));
    int difference = 0;
    for (size_t i = 0; i < size && difference == 0; i++)
        difference = compare_bytes((const char *)a + i, (const char *)b + i);
    return difference;
}

static const void *port_memchr(const char *bytes, int wanted, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (byte_at(bytes, i) == (unsigned char)wanted)
            return bytes + i;
    }
    return NULL;
}

static const void *port_memrchr(const char *bytes, int wanted, size_t size)
{
    while (size-- > 0) {
        if (byte_at(bytes, size) == (unsigned char)wanted)
            return bytes + size;
    }
    return NULL;
}

static size_t port_strlen(const char *text)
{
    return sd_memory_inspect_string(text, SIZE_MAX);
}

static const char *whole(const char *text)
{
    port_strlen(text);
    return text;
}

static int compare_strings(const char *a, const char *b, size_t limit, bool fold)
{
    for (size_t i = 0; i < limit; i++) {
        int left = byte_at(a, i);
        int right = byte_at(b, i);
        left += fold && left >= 'A' && left <= 'Z' ? 'a' - 'A' : 0;
        right += fold && right >= 'A' && right <= 'Z' ? 'a' - 'A' : 0;
        if (left != right || left == 0)
            return sign(left - right);
    }
    return 0;
}

static int port_strncmp(const char *a, const char *b, size_t limit)
{
    return compare_strings(a, b, limit, false);
}

static int port_strcmp(const char *a, const char *b)
{
    return compare_strings(a, b, SIZE_MAX, false);
}

static int port_strncasecmp(const char *a, const char *b, size_t limit)
{
    return compare_strings(a, b, limit, true);
}

static int port_strcasecmp(const char *a, const char *b)
{
    return compare_strings(a, b, SIZE_MAX, true);
}

static char *port_stpcpy(char *destination, const char *source)
{
    return (char *)port_mempcpy(destination, source, port_strlen(source) + 1) - 1;
}

static char *port_strcpy(char *destination, const char *source)
{
    port_stpcpy(destination, source);
    return destination;
}

/* Stores `length` bytes of the source and zeros up to `size`, as one unordered group. */
static char *store_padded(char *destination, const char *source, size_t length, size_t size)
{
    sd_memory_overwrite(destination, size, bulk);
    if (size > 0) {
        memmove(destination, source, length);
        memset(destination + length, 0, size - length);
    }
    return destination;
}

static char *port_strncpy(char *destination, const char *source, size_t size)
{
    return store_padded(destination, source, sd_memory_inspect_string(source, size), size);
}

static char *port_strncat(char *destination, const char *source, size_t limit)
{
    size_t length = sd_memory_inspect_string(source, limit);
    store_padded(destination + port_strlen(destination), source, length, length + 1);
    return destination;
}

static char *port_strcat(char *destination, const char *source)
{
    return port_strncat(destination, source, SIZE_MAX);
}

static char *port_strndup(const char *text, size_t limit)
{
    size_t length = sd_memory_inspect_string(text, limit);
    char *copy = sd_port_try_malloc(length + 1);
    return copy ? store_padded(copy, text, length, length + 1) : NULL;
}

static char *port_strdup(const char *text)
{
    return port_strndup(text, SIZE_MAX);
}

static const char *port_strchrnul(const char *text, int wanted)
{
    while (byte_at(text, 0) != 0 && *text != (char)wanted)
        text++;
    return text;
}

static const char *port_strchr(const char *text, int wanted)
{
    text = port_strchrnul(text, wanted);
    return *text == (char)wanted ? text : NULL;
}

static char *port_strrchr(const char *text, int wanted)
{
    return strrchr(whole(text), wanted);
}

static char *port_strstr(const char *text, const char *wanted)
{
    whole(text);
    return strstr(text, whole(wanted));
}

static size_t span(const char *text, const char *set, bool inside)
{
    size_t length = 0;
    whole(set);
    while (byte_at(text, length) != 0 && (strchr(set, text[length]) != NULL) == inside)
        length++;
    return length;
}

static size_t port_strspn(const char *text, const char *set)
{
    return span(text, set, true);
}

static size_t port_strcspn(const char *text, const char *set)
{
    return span(text, set, false);
}

static const char *port_strpbrk(const char *text, const char *set)
{
    text += span(text, set, false);
    return *text ? text : NULL;
}

static char *load_pointer(char **place)
{
    sd_memory_inspect(place, sizeof *place);
    return *place;
}

/* Ends the token at the first separator, and stores what follows, or NULL, in *rest. */
static char *cut_token(char *token, const char *separators, char **rest)
{
    char *end = token + span(token, separators, false);
    char *next = *end ? end + 1 : NULL;
    if (next)
        sd_port_memset(end, 0, 1);
    sd_port_store(rest, &next, sizeof next);
    return token;
}

static char *port_strsep(char **rest, const char *separators)
{
    char *token = load_pointer(rest);
    return token ? cut_token(token, separators, rest) : NULL;
}

static char *port_strtok_r(char *text, const char *separators, char **rest)
{
    text = text ? text : load_pointer(rest);
    if (!text)
        return NULL;
    text = cut_token(text + span(text, separators, true), separators, rest);
    return *text ? text : NULL;
}

static char *port_strtok(char *text, const char *separators)
{
    return port_strtok_r(text, separators, &SD_LIBRARY->token_rest);
}

static char *port_strerror(int number)
{
    const char *text = strerror(number);
    size_t size = sizeof SD_LIBRARY->error_text;
    return store_padded(SD_LIBRARY->error_text, text, strnlen(text, size - 1), size);
}

const struct sd_import sd_string_imports[] = {
    SD_IMPORT("memcpy", sd_port_memmove),
    SD_IMPORT("memmove", sd_port_memmove),
    SD_IMPORT("memset", sd_port_memset),
    SD_IMPORT("__sd_memcpy", sd_port_memmove),
    SD_IMPORT("__sd_memmove", sd_port_memmove),
    SD_IMPORT("__sd_memset", sd_port_memset),
    SD_IMPORT("mempcpy", port_mempcpy),
    SD_IMPORT("bzero", port_bzero),
    SD_IMPORT("explicit_bzero", port_bzero),
    SD_IMPORT("memcmp", port_memcmp),
    SD_IMPORT("bcmp", port_memcmp),
    SD_IMPORT("memchr", port_memchr),
    SD_IMPORT("memrchr", port_memrchr),
    SD_IMPORT("strlen", port_strlen),
    SD_IMPORT("strnlen", sd_memory_inspect_string),
    SD_IMPORT("strcmp", port_strcmp),
    SD_IMPORT("strcoll", port_strcmp),
    SD_IMPORT("strncmp", port_strncmp),
    SD_IMPORT("strcasecmp", port_strcasecmp),
    SD_IMPORT("strncasecmp", port_strncasecmp),
    SD_IMPORT("strcpy", port_strcpy),
    SD_IMPORT("stpcpy", port_stpcpy),
    SD_IMPORT("strncpy", port_strncpy),
    SD_IMPORT("strcat", port_strcat),
    SD_IMPORT("strncat", port_strncat),
    SD_IMPORT("strdup", port_strdup),
    SD_IMPORT("strndup", port_strndup),
    SD_IMPORT("strchr", port_strchr),
    SD_IMPORT("strchrnul", port_strchrnul),
    SD_IMPORT("strrchr", port_strrchr),
    SD_IMPORT("strstr", port_strstr),
    SD_IMPORT("strspn", port_strspn),
    SD_IMPORT("strcspn", port_strcspn),
    SD_IMPORT("strpbrk", port_strpbrk),
    SD_IMPORT("strsep", port_strsep),
    SD_IMPORT("strtok", port_strtok),
    SD_IMPORT("strtok_r", port_strtok_r),
    SD_IMPORT("strerror", port_strerror),
    SD_IMPORT("ffs", ffs),
    SD_IMPORT("ffsl", ffsl),
    SD_IMPORT("ffsll", ffsll),
    {0},
};
