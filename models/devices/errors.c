#include "models/devices/errors.h"

const char *const sd_fallible_names[SD_FALLIBLE_COUNT] = {
    [SD_FAILED_READ] = "read",       [SD_FAILED_WRITE] = "write",
    [SD_FAILED_PROGRAM] = "program", [SD_FAILED_ERASE] = "erase",
    [SD_FAILED_BARRIER] = "barrier", [SD_FAILED_ALLOCATION] = "allocation"};
