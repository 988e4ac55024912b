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

/* Each was the hash of its wording. */
static const struct listed problems[] = {
    {"bad-name", 0xd7881679},          {"byte-never-had", 0x53561350},
    {"check-objects", 0xa3e1f45b},     {"close-fails", 0x41bfcea1},
    {"corrupted-byte", 0xb91dce6e},    {"corrupted-symlink", 0x36f6306c},
    {"endless-tree", 0xae89e68d},      {"fault", 0x6f94df48},
    {"huge-size", 0x1c3c11b9},         {"impossible-type", 0x549ac096},
    {"life-cycle-fails", 0x6a39ac5f},  {"linked-directory", 0x64840642},
    {"listed-but-absent", 0x4490de3d}, {"listed-but-unlinked", 0x9b1c7553},
    {"listed-twice", 0xca9882df},      {"mount-fails", 0x35931c73},
    {"name-returns", 0x9087ed00},      {"no-order", 0x267da4ff},
    {"out-of-memory", 0xf193b1a4},     {"probe-fails", 0x4488e93c},
    {"root-not-empty", 0x22410866},    {"short-read", 0xdb1831e4},
    {"size-never-had", 0x25252cf0},    {"space-counted-twice", 0x5c844a72},
    {"space-fails", 0x42c84969},       {"space-leaks", 0x88ce1c05},
    {"stale-byte", 0x293aa234},        {"stock-stays", 0xeca42a2b},
    {"synced-file-lost", 0x903c601f},  {"synced-name-missing", 0x9344edb1},
    {"too-many-names", 0xbff85b25},    {"unlisted", 0xa4b64cc6},
    {"walk-fails", 0xcde089a2},        {"wrong-identity", 0x20ad19f2},
    {"wrong-link-count", 0x2e2e97fc},  {"wrong-read", 0xb4284479},
    {"wrong-result", 0x599d9b69},      {"wrong-type", 0x07224572},
};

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
