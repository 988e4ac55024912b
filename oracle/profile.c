#include "oracle/profile.h"

#include "oracle/finding.h"

struct sd_recording_words sd_recording_words(const struct sd_settings *settings,
                                             struct sd_arena *arena)
{
    const struct sd_recording_format *format = settings->profile->format;
    if (!format || !format->describe)
        return (struct sd_recording_words){0};
    return format->describe(settings, arena);
}

struct sd_holdings sd_recording_holdings(const struct sd_settings *settings, struct sd_arena *arena)
{
    const struct sd_recording_format *format = settings->profile->format;
    if (!format || !format->holdings)
        return (struct sd_holdings){0};
    return format->holdings(settings, arena);
}
