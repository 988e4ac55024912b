#include "cli/arguments.h"

#include "cli/pasted.h"
#include "explore/crashes/crash.h"
#include "explore/workloads/background.h"
#include "explore/workloads/plan.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum {
    JOB_LIMIT = 4096,
    PREEMPTION_LIMIT = 100,
    RUNS = FOR_CHECK | FOR_MUTATE,
    PORT_REDUCTIONS = 1 << SD_RECOVERY_MEMO | 1 << SD_PREFIX_SHARING | 1 << SD_IDLE_SKIPPING |
                      1 << SD_CHECKSUM_CHOICES
};

enum type {
    SWITCH,
    TEXT,
    NUMBER,
    COUNT, /* Or zero. */
    REPEATED,
    LIST,
    SECONDS,
    STRATEGY,
    TECHNIQUE,
    TEAR
};

#define AT(field) offsetof(struct arguments, field)

static const struct flag {
    const char *name;
    const char *value;
    unsigned commands;
    enum type type;
    size_t offset;
    uint64_t maximum; /* For a TECHNIQUE, a bit for each that applies. */
    const char *help; /* NULL hides it. */
} flags[] = {
    {"--dir", "DIR", FOR_APP, TEXT, AT(folder), 0,
     "the program's working directory; it really runs, and changes DIR"},
    {"--fs", "TARGET", FOR_APP, TEXT, AT(settings.target), 0,
     "the port to replay it on (default: the one made for programs)"},
    {"--check", "COMMAND", FOR_APP, TEXT, AT(check), 0,
     "judge by this shell command, run in a copy of each crash tree"},
    {"--ignore", "GLOB", FOR_APP, REPEATED, AT(ignored), 0,
     "leave out the files that match, such as logs and locks; repeatable"},
    {"--threshold", "BYTES", FOR_APP, NUMBER, AT(threshold), UINT32_MAX,
     "the smallest loss to report (default 1)"},
    {"--durable", NULL, FOR_APP, SWITCH, AT(durable), 0,
     "require that the final state is durable at exit"},
    {"--whole-folder", NULL, FOR_APP, SWITCH, AT(whole_folder), 0,
     "put every file into a trace, and not only those that --check reads"},
    {"--no-amplify", NULL, FOR_APP, SWITCH, AT(no_amplify), 0,
     "replay the calls only as recorded, with no commit or writeback between them"},
    {"--pool", "FILE", FOR_PMEM, TEXT, AT(pool), 0,
     "the file that the program maps; it really runs, and changes FILE"},
    {"--check", "COMMAND", FOR_PMEM, TEXT, AT(check), 0,
     "judge by this shell command, in which {} is each crash image"},
    {"--input", "FILE", FOR_PMEM, TEXT, AT(input), 0,
     "feed the program these commands, one a line"},
    {"--observe", "TEXT", FOR_PMEM, TEXT, AT(observe), 0,
     "judge by what the restarted program prints for this input"},
    {"--ignore", "REGEX", FOR_PMEM, TEXT, AT(ignore), 0,
     "leave out the observed lines that match, such as recovery's messages"},
    {"--any-order", "lines|words", FOR_PMEM, TEXT, AT(any_order), 0,
     "let the observed lines or words come in any order, as from a hash table"},
    {"--fuzz", NULL, FOR_PMEM, SWITCH, AT(fuzzes), 0, "mutate the input, on copies of the pool"},
    {"--dictionary", "FILE", FOR_PMEM, TEXT, AT(dictionary), 0,
     "further commands and words for --fuzz, one a line"},
    {"--export", "FILE", FOR_PMEM, TEXT, AT(export), 0,
     "write the recording as a pmemcheck store log"},
    {"--import", "FILE", FOR_PMEM, TEXT, AT(import), 0,
     "check this store log instead of a program; the pool is as before it"},
    {"--seq", "N", RUNS, NUMBER, AT(seq), SD_SEQ_LIMIT,
     "check every sequence of N operations (default 1)"},
    {"--bounds", "NAME|FILE", RUNS | FOR_FUZZ, TEXT, AT(bounds), 0,
     "the operations to choose from (default: ace, and what the contract adds)"},
    {"--threads", "N", RUNS | FOR_FUZZ, NUMBER, AT(threads), SD_CLIENT_LIMIT,
     "run N threads side by side"},
    {"--preemptions", "N", RUNS, COUNT, AT(settings.preemptions), PREEMPTION_LIMIT,
     "the most in a schedule of threads (default 2)"},
    {"--workload", "FILE...", RUNS, LIST, AT(workloads), 0, "check these workloads instead"},
    {"--setup", "FILE", RUNS | FOR_FUZZ, TEXT, AT(setup_file), 0,
     "calls to run, without crashes, before each workload"},
    {"--shard", "I/N|auto", RUNS | FOR_FUZZ, TEXT, AT(shard_text), 0,
     "be part I of N, from 0; auto asks Slurm or MPI"},
    {"--resume", NULL, FOR_CHECK, SWITCH, AT(resume), 0,
     "go on from where this run was stopped, by its ledger in --out"},
    {"--runs", "N", FOR_PMEM | FOR_FUZZ, NUMBER, AT(runs), INT64_MAX,
     "stop after N workloads (default: at --time or Ctrl-C)"},
    {"--seed", "N", FOR_PMEM | FOR_FUZZ, COUNT, AT(seed), INT64_MAX,
     "of the random choices (default 0)"},
    {"--logic", NULL, FOR_MUTATE, SWITCH, AT(logic), 0,
     "make slips in the port's logic instead, and list those that the search misses"},
    {"--runs", "N", FOR_MUTATE, NUMBER, AT(runs), INT64_MAX,
     "draw N logic mutants at random (default: all)"},
    {"--seed", "N", FOR_MUTATE, COUNT, AT(seed), INT64_MAX, "of that draw (default 0)"},
    {"--only", "FILE[:LINE]", FOR_MUTATE, REPEATED, AT(only), 0,
     "take only these logic mutants, or the one of this name; repeatable"},
    {"--mutant-time", "SECONDS", FOR_MUTATE, SECONDS, AT(mutant_seconds), 0,
     "of CPU time for each logic mutant (default: 10, and 4 times the port's)"},
    {"--corpus", "DIR", FOR_PMEM | FOR_FUZZ, TEXT, AT(corpus), 0,
     "resume from the seeds here, and keep new ones"},
    {"--minimize", NULL, FOR_PMEM | FOR_FUZZ, SWITCH, AT(minimize), 0,
     "only delete the seeds of the corpus that add nothing"},
    {"--merge-seeds", NULL, FOR_FUZZ, SWITCH, AT(merges_seeds), 0,
     "with --threads, also interleave the calls of two seeds"},
    {"--feedback", "KIND", FOR_PMEM | FOR_FUZZ, TEXT, AT(feedback), 0,
     "full (default), branch or none"},
    {"--crashes", "N", RUNS | FOR_FUZZ | FOR_PMEM | FOR_APP, NUMBER, AT(settings.crashes),
     SD_CRASH_LIMIT, "crash up to N times in a row, in recovery too (default 1)"},
    {"--unit", "NAME", RUNS | FOR_FUZZ | FOR_LIST, TEXT, AT(settings.symbol), 0,
     "take this unit or key-value store of the file"},
    {"--bug", "NAME", RUNS | FOR_FUZZ | FOR_APP | FOR_REPLAY, REPEATED, AT(settings.bugs), 0,
     "turn on one of the port's bug switches; repeatable"},
    {"--option", "KEY=VALUE", RUNS | FOR_FUZZ | FOR_APP | FOR_REPLAY, REPEATED,
     AT(settings.options), 0,
     "set an option of the port, or with device.KEY of its device; repeatable"},
    {"--start", "IMAGE", RUNS | FOR_FUZZ | FOR_REPLAY, TEXT, AT(settings.start), 0,
     "begin with this image of the device, in place of mkfs"},
    {"--fsck", NULL, RUNS | FOR_FUZZ | FOR_REPLAY, SWITCH, AT(settings.runs_fsck), 0,
     "also run the file system's own checker on each recovered image"},
    {"--contract", "NAME|FILE", RUNS | FOR_FUZZ, TEXT, AT(contract), 0,
     "what a crash may leave (default: the port's)"},
    {"--background", "N", RUNS, COUNT, AT(settings.background), SD_BACKGROUND_LIMIT,
     "insert up to N of the port's background actions (default 1; with --threads 0)"},
    {"--faults", "N", RUNS, COUNT, AT(settings.faults), SD_INJECTION_LIMIT,
     "inject up to N errors into each workload, at every position (default 0)"},
    {"--fail", "KIND,...", RUNS, TEXT, AT(fail), 0,
     "only these fail: read, write, program, erase, barrier, allocation (default: all)"},
    {"--model", "NAME", RUNS | FOR_FUZZ | FOR_APP, TEXT, AT(settings.model), 0,
     "x86, eadr, block, flash, nor, nor-ecc or nand (default: the port's)"},
    {"--model", "NAME", FOR_PMEM | FOR_LITMUS, TEXT, AT(settings.model), 0,
     "x86 (default) or eadr"},
    {"--kind", "fs|kv|unit", FOR_NEW, TEXT, AT(kind), 0,
     "a file system (default), a key-value store or a unit"},
    {"--model", "NAME", FOR_NEW, TEXT, AT(settings.model), 0,
     "x86 (default), eadr, block, flash, nor, nor-ecc or nand"},
    {"--tear", "word|byte|bit", RUNS | FOR_FUZZ | FOR_APP, TEAR, AT(settings.tear), 0,
     "how memcpy and memset tear (default word), or flash (default bit; word: bytes in order)"},
    {"--no-atomic-cas16", NULL, RUNS | FOR_FUZZ, SWITCH, AT(settings.split_cas16), 0,
     "let cmpxchg16b persist as two words"},
    {"--checksum-choices", NULL, FOR_CHECK | FOR_FUZZ, SWITCH, AT(settings.has_checksum_choices), 0,
     "assume that a checksum of torn bytes matches no other, and take all tears as one"},
    {"--checksum", "FUNCTION,...", FOR_CHECK | FOR_FUZZ, REPEATED, AT(checksums), 0,
     "take these functions as checksums too, and turn their choices on; repeatable"},
    {"--strategy", "NAME", RUNS | FOR_LITMUS, STRATEGY, AT(settings.strategy), 0,
     "lazy (default), brute or flytrap"},
    {"--cap", "K", RUNS, NUMBER, AT(settings.cap), UINT32_MAX,
     "the most writes in a subset, for flytrap"},
    {"--drop", "K", RUNS | FOR_APP, NUMBER, AT(drop), UINT32_MAX,
     "only drop up to K whole writes at a crash point"},
    {"--budget", "N", FOR_PMEM | RUNS | FOR_FUZZ | FOR_APP, NUMBER, AT(budget), UINT32_MAX,
     "recoveries at one crash point (default 1000; app 128, pmem 100, fuzz 64, pmem --fuzz 6)"},
    {"--without", "TECHNIQUE", RUNS, TECHNIQUE, AT(settings.without),
     PORT_REDUCTIONS | 1 << SD_SCHEDULE_REDUCTION,
     "recovery-memo, prefix-sharing, idle-skipping, schedule-reduction or checksum-choices; repeatable"},
    {"--without", "TECHNIQUE", FOR_FUZZ, TECHNIQUE, AT(settings.without),
     PORT_REDUCTIONS | 1 << SD_DELAY_INJECTION | 1 << SD_SEED_MERGING,
     "delays, merging, recovery-memo, prefix-sharing, idle-skipping or checksum-choices; repeatable"},
    {"--without", "TECHNIQUE", FOR_PMEM | FOR_APP, TECHNIQUE, AT(settings.without),
     1 << SD_READ_PRUNING, "read-pruning"},
    {"--jobs", "N", FOR_PMEM | RUNS | FOR_FUZZ | FOR_APP | FOR_REPLAY, NUMBER, AT(jobs), JOB_LIMIT,
     "worker processes (default: all cores)"},
    {"--memory", "MB", RUNS | FOR_FUZZ | FOR_APP | FOR_PMEM, NUMBER, AT(settings.memory),
     UINT32_MAX, "for each worker; a full cache costs only time (default 512; app 2048)"},
    {"--time", "SECONDS", FOR_PMEM | RUNS | FOR_FUZZ | FOR_APP | FOR_REPLAY, SECONDS, AT(seconds),
     0, "stop after this long, with a partial report"},
    {"--first", NULL, FOR_PMEM | FOR_CHECK | FOR_FUZZ | FOR_APP, SWITCH, AT(first), 0,
     "stop at the first finding"},
    {"--first-new", NULL, FOR_CHECK, SWITCH, AT(first_new), 0,
     "stop at the first finding that the baseline does not accept"},
    {"--exhaustive", NULL, FOR_MERGE | FOR_PMEM | RUNS | FOR_APP, SWITCH, AT(exhaustive), 0,
     "exit 3 if the verdict is only bounded, or a workload is skipped"},
    {"--lacks", "CALL,...", FOR_MERGE | RUNS, REPEATED, AT(lacks), 0,
     "let --exhaustive skip the workloads that need these calls; repeatable"},
    {"--out", "DIR", FOR_MERGE | FOR_PMEM | RUNS | FOR_FUZZ | FOR_APP | FOR_REPLAY, TEXT, AT(out),
     0, "where traces and pictures go (default sundew-out; replay: none)"},
    {"--json", NULL,
     FOR_MERGE | FOR_PMEM | RUNS | FOR_FUZZ | FOR_APP | FOR_REPLAY | FOR_LIST | FOR_LITMUS, SWITCH,
     AT(json), 0, "print one JSON object"},
    {"--junit", "FILE", FOR_MERGE | FOR_PMEM | RUNS | FOR_FUZZ | FOR_APP | FOR_REPLAY, TEXT,
     AT(junit), 0, "also write the report as JUnit XML"},
    {"--sarif", "FILE", FOR_MERGE | FOR_PMEM | RUNS | FOR_FUZZ | FOR_APP | FOR_REPLAY, TEXT,
     AT(sarif), 0, "also write the findings as SARIF, for a pull request"},
    {"--baseline", "FILE", FOR_MERGE | FOR_PMEM | FOR_CHECK | FOR_FUZZ | FOR_APP, TEXT,
     AT(baseline), 0, "exit 0 if this file accepts every finding"},
    {"--update-baseline", NULL, FOR_MERGE | FOR_PMEM | FOR_CHECK | FOR_FUZZ | FOR_APP, SWITCH,
     AT(update_baseline), 0, "make the baseline accept this run's findings"},
    {"--target", "TARGET", FOR_MERGE | FOR_REPLAY, TEXT, AT(settings.target), 0,
     "take this port, not the one that the trace or the shards name"},
    {"--trust", NULL, FOR_REPLAY, SWITCH, AT(trust), 0,
     "run the commands, or the compiled port, that the trace names"},
    {"--trust", NULL, FOR_MERGE, SWITCH, AT(trust), 0,
     "run a compiled port that lies in the folders, or the ledgers' mkfs"},
    {"--image", "FILE", FOR_REPLAY, TEXT, AT(image), 0, "write the device as the crash leaves it"},
    {"--gdb", NULL, FOR_REPLAY, SWITCH, AT(gdb), 0,
     "run under gdb, and stop where the failure begins"},
    {"--stop-at", "store|recovery", FOR_REPLAY, TEXT, AT(stop_at), 0,
     "where --gdb stops (default: the culprit store, if any)"},
    {"--trap", NULL, FOR_REPLAY, SWITCH, AT(trap), 0, NULL},
    {"--help", NULL, ~0U, SWITCH, AT(help), 0, "show this text"},
};

void describe_flags(struct sd_text *text, unsigned command)
{
    for (const struct flag *flag = flags; flag < flags + SD_COUNT(flags); flag++) {
        if (flag->commands & command && flag->help)
            sd_text_add(text, "  %s %-*s %s\n", flag->name, 24 - (int)strlen(flag->name),
                        flag->value ? flag->value : "", flag->help);
    }
}

static enum sd_status find_flag(const char *word, unsigned command, const struct flag **found,
                                struct sd_error *err)
{
    const struct flag *usable[SD_COUNT(flags)];
    const char *names[SD_COUNT(flags)];
    size_t count = 0;
    bool is_elsewhere = false;
    bool is_here = false;
    char name[100];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="),
             strcmp(word, "-h") == 0 ? "--help" : word);
    for (const struct flag *flag = flags; flag < flags + SD_COUNT(flags); flag++) {
        bool applies = flag->commands & command || flag->commands == ~0U;
        bool named = strcmp(flag->name, name) == 0;
        is_elsewhere = is_elsewhere || (named && !applies);
        is_here = is_here || (named && applies);
        if (applies && (flag->help || named)) {
            usable[count] = flag;
            names[count++] = flag->name;
        }
    }
    if (is_elsewhere && !is_here)
        return sd_fail(err, SD_EINPUT, "%s does not apply to this command", name);
    size_t index;
    SD_TRY(sd_match_word(name, "option", names, count, &index, err));
    *found = usable[index];
    return SD_OK;
}

static enum sd_status read_technique(const struct flag *flag, const char *value, unsigned *without,
                                     struct sd_error *err)
{
    const char *names[SD_TECHNIQUE_COUNT];
    unsigned bits[SD_TECHNIQUE_COUNT];
    size_t count = 0;
    for (unsigned i = 0; i < SD_TECHNIQUE_COUNT; i++) {
        if (flag->maximum >> i & 1) {
            bits[count] = 1U << i;
            names[count++] = sd_technique_names[i];
        } else if (strcmp(value, sd_technique_names[i]) == 0) {
            return sd_fail(err, SD_EINPUT, "%s %s does not apply to this command", flag->name,
                           value);
        }
    }
    size_t index;
    SD_TRY(sd_match_word(value, "technique", names, count, &index, err));
    *without |= bits[index];
    return SD_OK;
}

static enum sd_status read_value(const struct flag *flag, const char *value,
                                 struct arguments *arguments, struct sd_error *err)
{

    void *field = (char *)arguments + flag->offset;
    size_t index;
    char *end;
    if (strcmp(flag->value, "REGEX") != 0)
        SD_TRY(check_pasted(value, err));
    switch (flag->type) {
    case NUMBER:
    case COUNT:
        if (!sd_parse_number(value, field) || *(uint64_t *)field > flag->maximum ||
            (flag->type == NUMBER && *(uint64_t *)field == 0))
            return sd_fail(err, SD_EINPUT, "%s takes a number from %d to %" PRIu64 ", not '%.80s'",
                           flag->name, flag->type == NUMBER, flag->maximum, value);
        return SD_OK;
    case SECONDS:
        *(double *)field = strtod(value, &end);
        if (*end || !isfinite(*(double *)field) || *(double *)field <= 0)
            return sd_fail(err, SD_EINPUT, "%s takes a positive number of seconds, not '%.80s'",
                           flag->name, value);
        return SD_OK;

    case STRATEGY:
        SD_TRY(sd_match_word(value, "strategy", sd_strategy_names, SD_STRATEGY_COUNT, &index, err));
        arguments->settings.strategy = (enum sd_strategy)index;
        return SD_OK;
    case TECHNIQUE:
        return read_technique(flag, value, field, err);
    case TEAR:
        SD_TRY(sd_match_word(value, "value of --tear", sd_tear_names + SD_TEAR_WORD,
                             SD_TEAR_COUNT - SD_TEAR_WORD, &index, err));
        arguments->settings.tear = (enum sd_tear)(SD_TEAR_WORD + index);
        return SD_OK;
    case TEXT:
        *(const char **)field = value;
        return SD_OK;
    default:
        SD_PUSH(*(struct sd_words *)field, value);
        return SD_OK;
    }
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] != '\0';
}

/* Advances *position to the last word that the flag takes. */
static enum sd_status read_flag(const struct sd_words *words, size_t *position, unsigned command,
                                struct arguments *arguments, struct sd_error *err)
{
    const struct flag *flag;
    const char *value = strchr(words->items[*position], '=');
    SD_TRY(find_flag(words->items[*position], command, &flag, err));
    if (flag->type == SWITCH) {
        *((bool *)arguments + flag->offset) = true;
        return value ? sd_fail(err, SD_EINPUT, "%s takes no value", flag->name) : SD_OK;
    }
    if (value)
        value++;
    else if (*position + 1 < words->count && !sd_starts_with(words->items[*position + 1], "--"))
        value = words->items[++*position];
    if (!value || !*value)
        return sd_fail(err, SD_EINPUT, "%s needs a value: %s", flag->name, flag->value);
    SD_TRY(read_value(flag, value, arguments, err));
    while (flag->type == LIST && *position + 1 < words->count &&
           !is_flag(words->items[*position + 1]))
        SD_TRY(read_value(flag, words->items[++*position], arguments, err));
    return SD_OK;
}

static uint64_t count_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (uint64_t)CPU_COUNT(&cores) : 1;
}

static enum sd_status read_failing_kinds(const char *list, struct sd_settings *settings,
                                         struct sd_error *err)
{
    if (settings->faults == 0)
        return sd_fail(err, SD_EINPUT,
                       "--fail chooses among the errors of --faults; add --faults 1");
    struct sd_arena arena = {0};
    enum sd_status status = SD_OK;
    settings->infallible = UINT_MAX;
    for (char *rest = sd_arena_string(&arena, list); rest && status == SD_OK;) {
        const char *word = strsep(&rest, ", \r");
        size_t kind = 0;
        if (!*word && (rest || settings->infallible != UINT_MAX))
            continue;
        status = sd_match_word(word, "operation to fail", sd_fallible_names, SD_FALLIBLE_COUNT,
                               &kind, err);
        settings->infallible &= ~sd_fallible_bit((enum sd_fallible)kind);
    }
    sd_arena_free(&arena);
    return status;
}

enum sd_status parse_arguments(const struct sd_words *words, unsigned command,
                               struct arguments *arguments, struct sd_error *err)
{
    *arguments = (struct arguments){
        .settings = {.background = UINT64_MAX, .crashes = 1, .preemptions = SD_DEFAULT_PREEMPTIONS},
        .jobs = count_cores()};
    bool only_operands = false;
    for (size_t i = 0; i < words->count; i++) {
        bool is_programs = command & (FOR_APP | FOR_PMEM) && arguments->operands.count > 0;
        if (!only_operands && !is_programs)
            SD_TRY(check_pasted(words->items[i], err));
        if (!only_operands && strcmp(words->items[i], "--") == 0)
            only_operands = true;
        else if (only_operands || !is_flag(words->items[i]) || is_programs)
            SD_PUSH(arguments->operands, words->items[i]);
        else
            SD_TRY(read_flag(words, &i, command, arguments, err));
    }
    SD_EACH(name, arguments->checksums) {
        sd_text_add(&arguments->checksum_list, "%s%s", arguments->settings.checksums ? "," : "",
                    *name);
        arguments->settings.checksums = sd_text_string(&arguments->checksum_list);
    }
    if (arguments->fail)
        SD_TRY(read_failing_kinds(arguments->fail, &arguments->settings, err));
    if (arguments->settings.faults > 0 && arguments->threads)
        return sd_fail(
            err, SD_EINPUT,
            "no error is injected among threads, so --faults and --threads exclude each other");
    /* Among generated threads, background actions cost about a hundred times as much. */
    if (arguments->settings.background == UINT64_MAX)
        arguments->settings.background = arguments->threads ? 0 : 1;
    arguments->settings.budget = arguments->budget ? arguments->budget : SD_DEFAULT_BUDGET;
    if (arguments->workloads.count > 0 &&
        (arguments->seq || arguments->bounds || arguments->threads))
        return sd_fail(
            err, SD_EINPUT,
            "--workload names the workloads, so --seq, --bounds and --threads do not apply");
    if (arguments->settings.cap && arguments->settings.strategy != SD_FLYTRAP)
        return sd_fail(err, SD_EINPUT, "--cap applies only to --strategy flytrap");
    if (arguments->drop && arguments->settings.strategy != SD_LAZY &&
        arguments->settings.strategy != SD_DROPS)
        return sd_fail(err, SD_EINPUT,
                       "--drop is a strategy of its own, so --strategy does not apply");
    if (arguments->drop) {
        arguments->settings.strategy = SD_DROPS;
        arguments->settings.cap = arguments->drop;
    }
    if ((arguments->settings.has_checksum_choices || arguments->settings.checksums) &&
        (arguments->settings.strategy != SD_LAZY || arguments->settings.crashes > 1))
        return sd_fail(err, SD_EINPUT,
                       "checksums are choices only under the lazy strategy, and with one crash");
    if (arguments->update_baseline && !arguments->baseline)
        return sd_fail(err, SD_EINPUT, "--update-baseline needs --baseline FILE");
    if (arguments->first_new && !arguments->baseline)
        return sd_fail(err, SD_EINPUT, "--first-new needs --baseline FILE");
    if (arguments->first_new && (arguments->first || arguments->update_baseline))
        return sd_fail(err, SD_EINPUT,
                       "--first-new goes with neither --first nor --update-baseline");
    if (arguments->stop_at && !arguments->gdb)
        return sd_fail(err, SD_EINPUT, "--stop-at applies only with --gdb");
    return SD_OK;
}

void free_arguments(struct arguments *arguments)
{
    free(arguments->operands.items);
    free(arguments->workloads.items);
    free(arguments->lacks.items);
    free(arguments->only.items);
    free(arguments->checksums.items);
    free(arguments->checksum_list.items);
    free(arguments->ignored.items);
    free(arguments->settings.options.items);
    free(arguments->settings.bugs.items);
}
