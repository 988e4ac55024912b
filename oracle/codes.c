#include "oracle/codes.h"

#include "base/alloc.h"

#include <string.h>
#include <xxhash.h>

struct listed {
    const char *name;
    uint32_t code;
};

static const struct listed calls[] = {
    {"mkdir", 0},       {"rmdir", 1},     {"creat", 2},      {"unlink", 3},  {"link", 4},
    {"rename", 5},      {"symlink", 6},   {"open", 7},       {"close", 8},   {"write", 9},
    {"read", 10},       {"truncate", 11}, {"fallocate", 12}, {"fsync", 13},  {"fdatasync", 14},
    {"sync", 15},       {"chmod", 16},    {"remount", 17},   {"crash", 18},  {"fill", 19},
    {"background", 20}, {"run", 21},      {"thread", 22},    {"delays", 23}, {"writeback", 24}};

static const struct listed kinds[] = {{"none", 0},
                                      {"atomicity", 1},
                                      {"durability", 2},
                                      {"unmountable", 3},
                                      {"unreadable", 4},
                                      {"unusable", 5},
                                      {"leak", 6},
                                      {"invariant", 7},
                                      {"fault", 8},
                                      {"memory", 9},
                                      {"hang", 10},
                                      {"device", 11},
                                      {"port-error", 12},
                                      {"result", 13},
                                      {"tree", 14},
                                      {"remount", 15},
                                      {"nondeterminism", 16},
                                      {"data-loss", 17},
                                      {"check", 18},
                                      {"race", 19},
                                      {"deadlock", 20},
                                      {"linearizability", 21},
                                      {"limit", 22}};

static const struct listed differences[] = {
    {"same", 0},  {"missing", 1}, {"extra", 2}, {"type", 3},  {"size", 4}, {"identity", 5},
    {"links", 6}, {"mode", 7},    {"mtime", 8}, {"ctime", 9}, {"byte", 10}};

static const struct listed strategies[] = {{"lazy", 0}, {"brute", 1}, {"flytrap", 2}, {"drops", 3}};

static const struct listed tears[] = {{"word", 0}, {"byte", 1}};

static const struct listed ace_operations[] = {
    {"creat", 0},        {"mkdir", 1},  {"falloc", 2},
    {"dwrite", 3},       {"link", 4},   {"unlink", 5},
    {"remove", 6},       {"rename", 7}, {"rename-directory", 8},
    {"truncate", 9},     {"rmdir", 10}, {"write", 11},
    {"falloc-grow", 12}, {"calls", 13}};

static const struct listed ace_ranges[] = {{"append", 0}, {"start", 1}, {"extend", 2}};

static const struct listed problems[] = {{"", 0}};

static const struct {
    const struct listed *items;
    size_t count;
} lists[] = {[SD_CALL_NAMES] = {calls, SD_COUNT(calls)},
             [SD_KIND_NAMES] = {kinds, SD_COUNT(kinds)},
             [SD_DIFFERENCE_NAMES] = {differences, SD_COUNT(differences)},
             [SD_STRATEGY_NAMES] = {strategies, SD_COUNT(strategies)},
             [SD_TEAR_NAMES] = {tears, SD_COUNT(tears)},
             [SD_ACE_OPERATION_NAMES] = {ace_operations, SD_COUNT(ace_operations)},
             [SD_ACE_RANGE_NAMES] = {ace_ranges, SD_COUNT(ace_ranges)},
             [SD_PROBLEM_NAMES] = {problems, SD_COUNT(problems)}};

uint32_t sd_code_of(enum sd_name_space space, const char *name)
{
    SD_EACH(listed, lists[space]) {
        if (strcmp(listed->name, name) == 0)
            return listed->code;
    }
    return XXH32(name, strlen(name), 0);
}

const char *sd_listed_name(enum sd_name_space space, uint32_t code)
{
    SD_EACH(listed, lists[space]) {
        if (listed->code == code)
            return listed->name;
    }
    return NULL;
}
