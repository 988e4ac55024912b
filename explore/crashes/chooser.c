#include "explore/crashes/chooser.h"

#include <assert.h>

void sd_chooser_reset(struct sd_chooser *chooser)
{
    chooser->path.count = chooser->position = 0;
    chooser->diverged = false;
}

uint32_t sd_choose(struct sd_chooser *chooser, uint32_t count)
{
    assert(count > 0);
    if (chooser->position < chooser->path.count &&
        chooser->path.items[chooser->position].count != count) {
        chooser->diverged = true;
        chooser->path.count = chooser->position;
    }
    if (chooser->position == chooser->path.count)
        SD_PUSH(chooser->path, (struct sd_choice){.count = count});
    return chooser->path.items[chooser->position++].taken;
}

bool sd_chooser_next(struct sd_chooser *chooser)
{
    chooser->path.count = chooser->position;
    chooser->position = 0;
    while (chooser->path.count > 0 &&
           ++SD_LAST(chooser->path).taken == SD_LAST(chooser->path).count)
        chooser->path.count--;
    return chooser->path.count > 0;
}
