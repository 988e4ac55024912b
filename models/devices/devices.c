/* models/devices/devices.c: block and flash devices. P1-P4 of pending.h apply, with every write
 * cached.
 *
 * B1  The unit is the sector, and all of a write to it persists at once.
 * B2  A barrier (SD_FENCE) makes every earlier write durable.
 * B3  Forced unit access (SD_CLFLUSH after the write) makes its sectors durable, and no others.
 *
 * F1  A program or an erase completes (SD_FENCE) before the next one starts.
 * F2  If it is interrupted, any of its bytes have changed, each in whole.
 * F3  Under the kinder SD_ASCENDING, they have changed up to some point, in order. An erase does so
 *     separately in its first 64 bytes, where a header lies, and in the rest. */
#include "models/devices/pending.h"

static bool force(struct sd_pending *pending, const struct sd_event *event, bool *forced)
{
    bool any = false;
    for (size_t i = 0; !sd_is_store(event) && i < pending->pieces.count; i++) {
        forced[i] = event->kind == SD_FENCE ||
                    pending->pieces.items[i].offset - event->offset < event->size;
        any = any || forced[i];
    }
    return any;
}

static const struct sd_terms block_terms = {"write", "FUA", "FUAs", "barrier", "sector"};
static const struct sd_terms flash_terms = {"program", "flush", "flushes", "completion",
                                            "erase block"};

const struct sd_model sd_block = {"block",         "block device", 512,  SD_ALL_AT_ONCE,
                                  SD_BLOCK_DEVICE, &block_terms,   force};
const struct sd_model sd_flash = {"flash",         "flash",      0,    SD_ANY_ORDER,
                                  SD_FLASH_DEVICE, &flash_terms, force};
