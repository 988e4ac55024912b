#include "traces/recovery.h"

const char *sd_other_recovery_text(const struct sd_shown_recovery *lane, struct sd_arena *arena)
{
    if (!*lane->other)
        return "";
    return sd_arena_format(arena, "%s %s",
                           lane->other_passes ? "a recovery that passes, where"
                                              : "another recovery, where",
                           lane->other);
}

const char *sd_other_recovery_does(const struct sd_shown_recovery *lane,
                                   const struct sd_recovery_row *row, struct sd_arena *arena)
{
    if (!*row->other)
        return "";
    return sd_arena_format(arena, "the %s one %s%s", lane->other_passes ? "passing" : "other",
                           row->action == SD_RECOVERY_STORES ? "makes it: " : "", row->other);
}

const char *sd_recovery_row_word(const struct sd_settings *settings,
                                 const struct sd_recovery_row *row)
{
    return row->action == SD_RECOVERY_STORES ? settings->terms->store
                                             : sd_recovery_action_names[row->action];
}

const char *sd_cause_text(const struct sd_finding *finding, struct sd_arena *arena)
{
    if (!finding->cause_kind)
        return finding->note;
    return sd_arena_format(arena, "%s%s%s", sd_cause_kind_phrases[finding->cause_kind],
                           finding->note ? ": " : "", finding->note ? finding->note : "");
}
