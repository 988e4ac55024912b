#include "tests/support/program.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>

static SD_VEC(json_t *) values;

static struct run run_command(const char *command)
{
    const char *line = formatted(
        "PATH='%s':$PATH PORTS='%s/tests' SOURCE='%s'\nexport PATH PORTS SOURCE\n{ %s\n} >.out 2>.err </dev/null",
        BUILD_ROOT, BUILD_ROOT, SOURCE_ROOT, command);
    int status = system(line); /* NOLINT(cert-env33-c): the tests are shell commands. */
    ck_assert_msg(WIFEXITED(status), "%s was killed", command);
    return (struct run){
        .exit_code = WEXITSTATUS(status), .out = read_text(".out"), .err = read_text(".err")};
}

static struct run run_expecting(int exit_code, const char *command)
{
    struct run run = run_command(command);
    ck_assert_msg(run.exit_code == exit_code, "%.500s\nexits %d, not %d:\n%.2000s%.1000s", command,
                  run.exit_code, exit_code, run.out, run.err);
    return run;
}

#define EXPAND(buffer, pattern)                                                                    \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, pattern);                                                              \
        vsnprintf(buffer, sizeof(buffer), pattern, arguments);                                     \
        va_end(arguments);                                                                         \
    } while (0)

static char expanded[16384];

struct run shell(const char *command, ...)
{
    EXPAND(expanded, command);
    return run_command(expanded);
}

struct run expect(int exit_code, const char *command, ...)
{
    EXPAND(expanded, command);
    return run_expecting(exit_code, expanded);
}

bool has_program(const char *name)
{
    return shell("command -v %s", name).exit_code == 0;
}

json_t *expect_json(int exit_code, const char *command, ...)
{
    EXPAND(expanded, command);
    int verb = (int)strcspn(expanded, " ");
    struct run run = run_expecting(
        exit_code, formatted("sundew %.*s --json%s", verb, expanded, expanded + verb));
    json_error_t error;
    SD_PUSH(values, json_loads(run.out, JSON_REJECT_DUPLICATES, &error));
    ck_assert_msg(SD_LAST(values), "%s in: %.3000s", error.text, run.out);
    return SD_LAST(values);
}

json_t *member(json_t *value, const char *path)
{
    for (char *rest = formatted("%s", path); rest;) {
        const char *step = strsep(&rest, ".");
        value = json_is_array(value) ? json_array_get(value, strtoul(step, NULL, 10))
                                     : json_object_get(value, step);
        ck_assert_msg(value, "the JSON has no %s", path);
    }
    return value;
}

const char *text_of(json_t *value, const char *path)
{
    ck_assert_msg(json_is_string(member(value, path)), "%s is no string", path);
    return json_string_value(member(value, path));
}

json_int_t number_of(json_t *value, const char *path)
{
    ck_assert_msg(json_is_integer(member(value, path)), "%s is no integer", path);
    return json_integer_value(member(value, path));
}

size_t size_of(json_t *value, const char *path)
{
    ck_assert_msg(json_is_array(member(value, path)), "%s is no array", path);
    return json_array_size(member(value, path));
}

const char *line_with(const char *path, const char *part)
{
    const char *text = read_text(formatted(SOURCE_ROOT "/%s", path));
    const char *found = strstr(text, part);
    ck_assert_msg(found && !strstr(found + 1, part), "%s is not in %s exactly once", part, path);
    int line = 1;
    for (; text < found; text++)
        line += *text == '\n';
    return formatted("%s:%d", strrchr(path, '/') + 1, line);
}

const char *tiny_bounds(void)
{
    write_text("tiny.xml", "<bounds version='1' name='tiny'>\n"
                           "<calls>creat /{a,b}</calls>\n"
                           "<calls>open f /a creat\nwrite f {0,13} {3,17}\nclose f</calls>\n"
                           "<calls>truncate /a {2,24}</calls>\n"
                           "<calls>rename /a /b</calls>\n"
                           "<calls>unlink /a</calls>\n"
                           "<calls>remount</calls>\n"
                           "</bounds>\n");
    return "tiny.xml";
}

const char *json_of(json_t *value, const char *path)
{
    char *dumped = json_dumps(member(value, path), JSON_ENCODE_ANY);
    const char *text = sd_arena_string(&test_arena, dumped);
    free(dumped);
    return text;
}
