#include "traces/device_rules.h"

#include <string.h>

/* A device ends each refusal with the rule that it enforces. */
const char *sd_device_rule_name(const struct sd_finding *finding, struct sd_arena *arena)
{
    static const char lead[] = "breaks rule ";
    const char *rule = finding->kind == SD_DEVICE_MISUSE ? strstr(finding->summary, lead) : NULL;
    if (!rule)
        return NULL;
    rule += strlen(lead);
    return sd_arena_substring(arena, rule, strcspn(rule, " ,;"));
}

const char *sd_device_rule_text(const struct sd_finding *finding, struct sd_arena *arena)
{
    static const struct {
        const char *name;
        const char *text;
    } rules[] = {
        {"NOR2", "a program only clears bits; it takes an erase to turn a 0 into a 1"},
        {"EC1", "a unit is programmed only once between erases, even with 0xff"},
        {"EC3",
         "an interrupted operation may leave a unit that reads as erased, yet counts as programmed"},
        {"ND1", "the pages of a block are programmed in ascending order"},
        {"ND4", "a block that is marked bad is never programmed or erased"}};
    const char *name = sd_device_rule_name(finding, arena);
    for (size_t i = 0; name && i < SD_COUNT(rules); i++) {
        if (strcmp(name, rules[i].name) == 0)
            return sd_arena_format(arena, "%s: %s", name, rules[i].text);
    }
    return NULL;
}
