/* oracle/check_memo.h: runs a check command once for all the crash trees that differ only in what
 * it does not look at (LOOK1).
 *
 * MEMO1  A run is a path of looks and their answers, which ends in its verdict. A tree that gives
 *        the same answers all along some path has that verdict. Several looks may follow the same
 *        answers, since a command's processes need not run in one order.
 * MEMO2  A run whose looks are not all known has one look, at everything.
 * MEMO3  Workers share the memo with their parent. Once that is full, each has one of its own,
 *        which it empties whenever it is full. */
#ifndef SD_ORACLE_CHECK_MEMO_H
#define SD_ORACLE_CHECK_MEMO_H

#include "models/reference/looks.h"
#include "oracle/crash_tree.h"

#include <signal.h>

/* Sets program->memo, which takes up to twice `size` bytes. Unless it `prunes`, MEMO2 holds for
 * every run. */
void sd_check_memo_open(struct sd_program *program, size_t size, bool prunes);
void sd_check_memo_close(struct sd_program *program);

/* The command's objection to the tree, or NULL, and the looks that led to it. Both lie in the
 * arena. `stop` is as for sd_checker_ask. */
const char *sd_check_memo_ask(const struct sd_program *program, const struct sd_crash_tree *tree,
                              const volatile sig_atomic_t *stop, struct sd_arena *arena,
                              struct sd_looks *looks);

bool sd_check_memo_prunes(const struct sd_check_memo *memo);

/* How often the command has run, in all processes. */
uint64_t sd_check_memo_runs(const struct sd_check_memo *memo);

/* Two crash trees have one name only if a check command could not tell them apart. */
XXH128_hash_t sd_crash_tree_name(const struct sd_program *program,
                                 const struct sd_view *crash_tree);

#endif
