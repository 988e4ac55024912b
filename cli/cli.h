/* cli/cli.h: what the commands share. */
#ifndef SD_CLI_CLI_H
#define SD_CLI_CLI_H

#include "cli/arguments.h"
#include "explore/fuzz/campaign.h"
#include "oracle/verdict.h"
#include "sim/record/program/tracees.h"
#include "subjects/pmem/run.h"
#include "subjects/simulator/simulator.h"
#include "subjects/subjects.h"
#include "traces/folder.h"
#include "traces/trace.h"

/* One run of the program. main releases all of it. */
struct invocation {
    struct sd_words words; /* After the command's name. */
    struct arguments arguments;
    const char *program;
    const char *home; /* The folder of Sundew's ports, headers and XML files. */
    struct sd_arena arena;
    struct sd_text output; /* Goes to standard output at the end. */
    enum sd_exit_code exit_code;

    struct sd_target target;
    struct sd_pmem_run *pmem; /* Instead of a target, or NULL. */
    struct sd_plan plan;
    struct sd_saving *saving;           /* While a check has a ledger. */
    const struct sd_baseline *baseline; /* While a run has one. */
    const struct logic_results *logic;  /* While `mutate --logic` runs. */
    struct sd_report report;
    struct sd_folder folder;
};

enum sd_status command_check(struct invocation *run, struct sd_error *err);
enum sd_status command_merge(struct invocation *run, struct sd_error *err);
enum sd_status command_fuzz(struct invocation *run, struct sd_error *err);
enum sd_status command_app(struct invocation *run, struct sd_error *err);
enum sd_status command_pmem(struct invocation *run, struct sd_error *err);
enum sd_status command_mutate(struct invocation *run, struct sd_error *err);
enum sd_status command_replay(struct invocation *run, struct sd_error *err);
enum sd_status command_draw(struct invocation *run, struct sd_error *err);
enum sd_status command_export(struct invocation *run, struct sd_error *err);
enum sd_status command_list(struct invocation *run, struct sd_error *err);
enum sd_status command_litmus(struct invocation *run, struct sd_error *err);
enum sd_status command_new(struct invocation *run, struct sd_error *err);
enum sd_status command_cc(struct invocation *run, struct sd_error *err);

/* Fills in the report for a trace of `sundew pmem`. */
enum sd_status replay_pmem(struct invocation *run, const struct sd_check *check,
                           struct sd_error *err);

/* The real pool has moved on, so each trace gets the one that its run began with. */
enum sd_status save_starts(struct invocation *run, struct sd_error *err);

/* Replaces this process, or fails. */
enum sd_status become_gdb(struct invocation *run, struct sd_error *err);

/* begin_run, with the fuzzer's flags. */
enum sd_status begin_fuzzing(struct invocation *run, struct sd_fuzz *fuzz, struct sd_error *err);

/* ---- consent.c ---- */

/* Shows the commands of the trace's settings, and fails if it would run what the user has not named
 * or trusted. */
enum sd_status require_consent(struct invocation *run, const char *trace,
                               const struct sd_settings *settings, struct sd_error *err);

/* Fails if the port that ledgers name lies in one of the `folders` that they came from. Those are
 * absolute, since the port may be looked for from another working folder. */
enum sd_status require_own_port(struct invocation *run, const char *port,
                                const struct sd_words *folders, struct sd_error *err);

/* ---- ledger.c ---- */

/* Gives the run's ledger its path and identity, and with --resume its results so far. */
enum sd_status open_ledger(struct invocation *run, struct sd_error *err);

/* LED10: fails unless the run's baseline passes the races that the ledger's did. */
enum sd_status require_same_races(struct invocation *run, const struct sd_ledger *ledger,
                                  const char *path, struct sd_error *err);

/* ---- outputs.c: each fails if an output would replace such a file ---- */

/* The files that the arguments name, and stored files of any run. */
enum sd_status check_outputs(struct invocation *run, struct sd_error *err);
enum sd_status spare_input(struct invocation *run, const char *input, struct sd_error *err);
enum sd_status spare_pmem_program(struct invocation *run, const struct sd_pmem_program *program,
                                  struct sd_error *err);

/* Those of the open target, if there is one. */
enum sd_status spare_sources(struct invocation *run, struct sd_error *err);

/* ---- start.c ---- */

/* Does nothing if the settings have no start image. */
enum sd_status copy_start(struct invocation *run, const struct sd_settings *settings,
                          const char *folder, struct sd_error *err);

/* Says so if the open target's is not the one that the stored file names. */
void note_other_start(struct invocation *run, const struct sd_settings *stored, const char *file);

/* ---- recording.c ---- */

/* From now on, as long as the check's flags allow. */
struct sd_time_limit time_limit_of(const struct sd_check *check);

/* sd_check_run, for a target that holds a trace's program. */
enum sd_status replay_recording(struct invocation *run, const struct sd_check *check,
                                struct sd_error *err);

/* Beside each new trace of a large recording. */
enum sd_status save_data_files(struct invocation *run, struct sd_error *err);

/* If a trace of these settings holds private data, every file written from now on is private. */
void keep_outputs_private(const struct sd_settings *settings);

/* ---- run.c ---- */

enum sd_status prepare_folder(struct invocation *run, struct sd_error *err);
const char *output_folder(const struct invocation *run); /* As the user named it. */

/* If the target is a builder's, lets that choose the port which suits the flags. */
enum sd_status choose_built_target(struct invocation *run, struct sd_error *err);

/* The port that the operand names. */
enum sd_status open_named_target(struct invocation *run, struct sd_error *err);

/* Opens the target and reads the workloads. */
enum sd_status prepare_plan(struct invocation *run, struct sd_error *err);

/* Also prepares the output folder. */
enum sd_status prepare_run(struct invocation *run, struct sd_error *err);

/* Of the open target and the finished plan. */
const struct sd_subject *subject_of(struct invocation *run);

/* From here on, the first Ctrl-C ends the run with a report. */
struct sd_check begin_run(const struct invocation *run);
/* Replaces the progress line, unless it is too soon for that. */
void show_line(double seconds, const char *format, ...) __attribute__((format(printf, 2, 3)));
void end_progress(void);

/* Writes the files, prints the report, and sets the exit code. `mutants` may be NULL. */
enum sd_status conclude_run(struct invocation *run, const struct sd_mutants *mutants,
                            struct sd_error *err);

/* Lets `work` fill in the report, applies or updates the baseline, and concludes the run. */
enum sd_status run_against_baseline(struct invocation *run,
                                    enum sd_status (*work)(struct invocation *, struct sd_error *),
                                    struct sd_error *err);

#endif
