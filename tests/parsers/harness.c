/* The libFuzzer entry for the parser that SUNDEW_PARSER names. */
#include "tests/support/parsers.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct parser *chosen_parser(void)
{
    const char *name = getenv("SUNDEW_PARSER");
    for (size_t i = 0; name && i < SD_COUNT(parsers); i++) {
        if (strcmp(parsers[i].name, name) == 0)
            return &parsers[i];
    }
    fputs("SUNDEW_PARSER must name a folder of tests/parsers\n", stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sd_arena arena = {0};
    struct sd_error err = {0};
    int file = memfd_create("input", 0);
    ssize_t written = write(file, data, size);
    assert(written == (ssize_t)size);
    if (chosen_parser()->read(sd_arena_format(&arena, "/dev/fd/%d", file), &arena, &err) != SD_OK)
        assert(*err.message);
    close(file);
    sd_arena_free(&arena);
    return 0;
}
