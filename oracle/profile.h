/* oracle/profile.h: a subject, as reports and traces know it.
 *
 * Each subject defines one profile in its own folder. Whatever shows or stores a finding reads the
 * profile, and never asks whose it is.
 *
 * A *recording* is what a subject needs besides the settings and the workload to run again, such as
 * a command line or the data that was written. A trace keeps it in one element, which the subject
 * writes, reads, and declares in the recording.xsd of its folder. */
#ifndef SD_ORACLE_PROFILE_H
#define SD_ORACLE_PROFILE_H

#include "base/text.h"

struct sd_call;
struct sd_settings;
struct sd_stored_recording;
struct sd_xml;
struct _xmlNode;

/* A recording, in words. */
struct sd_recording_words {
    const char *line; /* Says what ran, in place of the workload. Or NULL. */

    /* The lines that stand for the workload's calls. Or NULL. */
    const struct sd_words *input;

    /* What a replay runs with the user's rights, as pairs of a heading and its text. */
    struct sd_words commands;
};

/* Which of the user's data a recording holds. */
struct sd_holdings {
    const char *text; /* NULL if it holds none. */
    bool is_private;  /* Some comes from a file that not every user may read. */
};

/* All but the first two may be NULL. */
struct sd_recording_format {
    void (*write)(const struct sd_settings *settings, struct _xmlNode *element,
                  struct sd_arena *arena);

    /* Puts the recording into the settings. It lies wholly in the trace's arena. */
    enum sd_status (*read)(const struct sd_stored_recording *stored, struct sd_settings *settings,
                           struct sd_error *err);

    struct sd_recording_words (*describe)(const struct sd_settings *settings,
                                          struct sd_arena *arena);
    struct sd_holdings (*holdings)(const struct sd_settings *settings, struct sd_arena *arena);

    /* The call that a workload's call of this origin is, with its data. NULL if there is none. */
    const struct sd_call *(*find_call)(const struct sd_settings *settings, uint64_t origin);
};

/* A recording in a trace that has been validated. */
struct sd_stored_recording {
    const struct sd_xml *xml;
    const struct _xmlNode *element;
    const char *attachment; /* The path of the file that may lie beside the trace. */
};

struct sd_profile {
    /* A trace is the subject's if it has either element. One profile has neither, and takes the
     * other traces. */
    const char *element;                      /* Holds its recording. NULL if it has none. */
    const struct sd_recording_format *format; /* Of that. */
    const char *symbol_element;               /* Holds the settings' symbol. Or NULL. */

    const char *noun;            /* What is checked: "file system". */
    const char *workload;        /* What a verdict counts. This and the next two take an s. */
    const char *fuzzed_workload; /* What a fuzzer's verdict counts. */
    const char *step;  /* What a timeline lists in place of the device's events. Or NULL. */
    const char *trees; /* What the trees beside the recovered one are, if not "allowed". */

    bool has_port;           /* The target names compiled code that Sundew loads. */
    bool has_contract;       /* A contract says what is allowed. */
    bool has_workload_files; /* A finding's workload can be pasted into a file and run. */
    bool has_checker;        /* Its recoveries are processes, which a report counts apart. */
    bool shares_helpers;     /* A store that lacks its flush is likely to fail in many calls. */
};

/* What the profile says of the settings' recording. Zeroed if there is none. */
struct sd_recording_words sd_recording_words(const struct sd_settings *settings,
                                             struct sd_arena *arena);
struct sd_holdings sd_recording_holdings(const struct sd_settings *settings,
                                         struct sd_arena *arena);

#endif
