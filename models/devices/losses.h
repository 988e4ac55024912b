/* models/devices/losses.h: the text that names the pending pieces that a crash loses.
 *
 * It lists their indexes, as in "0-3,7". A loose piece that is left torn has its value too, as in
 * "0-3,4-6=0x00,7=unreadable". NULL is the empty list. */
#ifndef SD_MODELS_DEVICES_LOSSES_H
#define SD_MODELS_DEVICES_LOSSES_H

#include "base/alloc.h"
#include "models/devices/event.h"

struct sd_loss {
    bool is_lost;
    bool is_torn;
    sd_atom value; /* If it is torn; otherwise 0. */
};

/* Fills in those of the `count` losses that the list names. False if it is malformed. */
bool sd_losses_read(const char *list, struct sd_loss *losses, size_t count);
char *sd_losses_write(const struct sd_loss *losses, size_t count, struct sd_arena *arena);

#endif
