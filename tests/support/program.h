/* tests/support/program.h: runs the sundew program as a user does. */
#ifndef SD_TESTS_PROGRAM_H
#define SD_TESTS_PROGRAM_H

#include "tests/support/test.h"

#include <jansson.h>

struct run {
    int exit_code;
    const char *out;
    const char *err;
};

/* A shell command, with sundew on the path. $PORTS holds the compiled ports of tests/ports, and
 * $SOURCE is the checkout. */
struct run shell(const char *command, ...) __attribute__((__format__(printf, 1, 2)));

/* Also asserts the exit code. */
struct run expect(int exit_code, const char *command, ...)
    __attribute__((__format__(printf, 2, 3)));

bool has_program(const char *name);

/* `sundew COMMAND --json`. The value lasts until the test ends. */
json_t *expect_json(int exit_code, const char *command, ...)
    __attribute__((__format__(printf, 2, 3)));

/* Follows a path such as "findings.0.kind". Asserts that it exists. */
json_t *member(json_t *value, const char *path);
const char *text_of(json_t *value, const char *path);
json_int_t number_of(json_t *value, const char *path);
size_t size_of(json_t *value, const char *path);
const char *json_of(json_t *value, const char *path);

/* "file.c:N" for the one line of the checkout's file that holds `part`. */
const char *line_with(const char *path, const char *part);

#define TINY "$PORTS/tiny.so"

/* Writes and returns a bounds file for the tiny port. */
const char *tiny_bounds(void);

#endif
