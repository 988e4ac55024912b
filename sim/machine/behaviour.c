#include "sim/machine/behaviour.h"

struct sd_behaviour sd_behaviour;

void sd_behaviour_note_result(int64_t result)
{
    sd_behaviour.digest = SD_DIGEST(SD_DIGEST_WORDS(sd_behaviour.digest), (uint64_t)result);
}

void sd_behaviour_note_events(const struct sd_events *events, size_t first)
{
    for (size_t i = first; i < events->count; i++) {
        const struct sd_event *event = &events->items[i];
        XXH128_hash_t bytes = {0};
        if (sd_is_store(event) && event->after)
            bytes = XXH3_128bits(event->after, event->size * sizeof *event->after);
        sd_behaviour.digest =
            SD_DIGEST(SD_DIGEST_WORDS(sd_behaviour.digest), sd_event_kind_hash(event->kind),
                      event->offset, event->size, SD_DIGEST_WORDS(bytes));
    }
}

void sd_behaviour_note_device(XXH128_hash_t changes)
{
    if (changes.low64 || changes.high64)
        sd_behaviour.digest =
            SD_DIGEST(SD_DIGEST_WORDS(sd_behaviour.digest), SD_DIGEST_WORDS(changes));
}
