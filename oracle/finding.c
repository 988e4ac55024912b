#include "oracle/finding.h"

const char *const sd_strategy_names[SD_STRATEGY_COUNT] = {"lazy", "brute", "flytrap"};
const char *const sd_fate_names[SD_FATE_COUNT] = {"none", "persisted", "lost", "torn"};
