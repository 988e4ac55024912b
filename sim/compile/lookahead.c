#include "sim/compile/lookahead.h"

#include "base/text.h"

#include <string.h>

enum {
    LINE_LIMIT = 512
};

/* Copies the start of the next line, without its indent and comment. False after the function. */
static bool read_line(const char **text, char line[static LINE_LIMIT])
{
    if (!*text || **text == '\0' || sd_starts_with(*text, ".Lfunc_end"))
        return false;
    const char *start = *text + strspn(*text, " \t");
    size_t length = SD_MIN(strcspn(start, "#\n"), (size_t)LINE_LIMIT - 1);
    memcpy(line, start, length);
    line[length] = '\0';
    *text = strchrnul(start, '\n');
    *text += **text == '\n';
    return true;
}

/* `name` is rbp or rsp. Moves between those two only make and leave the frame. */
static bool copies_register(const char *line, const char *name)
{
    const char *found = strstr(line, name);
    if (!found || strstr(line, "%rsp, %rbp") || sd_ends_with(line, ", %rsp"))
        return false;
    if (found[-1] == '(')
        return sd_starts_with(line, "lea");
    return found[strlen(name)] == ',';
}

struct sd_function_facts sd_scan_function(const char *text)
{
    struct sd_function_facts facts = {0};
    bool realigns = false;
    for (char line[LINE_LIMIT]; read_line(&text, line);) {
        char *rest;
        if (line[0] == '.')
            continue;
        facts.has_hooks |= strstr(line, "__sd_load") || strstr(line, "__sd_store");
        facts.has_base_pointer |= sd_starts_with(line, "movq\t%rsp, %rbx");
        realigns |= sd_starts_with(line, "andq\t$-");
        facts.exposes_stack_top |= copies_register(line, "%rsp");
        facts.exposes_locals |= facts.exposes_stack_top || copies_register(line, "%rbp");
        if (sd_starts_with(line, "leaq\t") && strtol(line + strlen("leaq\t"), &rest, 10) > 0)
            facts.exposes_arguments |= sd_starts_with(rest, "(%rbp");
    }
    facts.has_base_pointer &= realigns;
    return facts;
}

/* Compares the file, line and column. Line 0 is no place. */
static bool is_elsewhere(const char *location, const char *other)
{
    bool differs = false;
    for (int i = 0; i < 3; i++) {
        char *rests[2];
        long number = strtol(location, &rests[0], 10);
        if (i == 1 && number == 0)
            return false;
        differs |= number != strtol(other, &rests[1], 10);
        location = rests[0];
        other = rests[1];
    }
    return differs;
}

bool sd_is_exchange_next(const char *text, const char *location)
{
    bool has_left = false;
    for (char line[LINE_LIMIT]; read_line(&text, line);) {
        if (sd_starts_with(line, ".loc\t"))
            has_left = is_elsewhere(line + strlen(".loc"), location);
        else if (strstr(line, "cmpxchg"))
            return !has_left;
        else if (line[0] != '.' && !sd_starts_with(line, "lea") && strchr(line, '(') &&
                 !strstr(line, "(%rbp)"))
            return false;
    }
    return false;
}
