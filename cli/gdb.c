/* cli/gdb.c: runs `sundew replay` again, under gdb. */
#include "cli/cli.h"

#include "subjects/simulator/debug.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static void add_command(struct sd_words *words, const char *command)
{
    SD_PUSH(*words, "-ex");
    SD_PUSH(*words, command);
}

static const char *gdb_word(const char *text, struct sd_arena *arena)
{
    struct sd_text quoted = {0};
    sd_text_add(&quoted, "\"");
    for (; *text; text++)
        sd_text_add(&quoted, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    sd_text_add(&quoted, "\"");
    return sd_text_finish(&quoted, arena);
}

enum sd_status become_gdb(struct invocation *run, struct sd_error *err)
{
    struct sd_arena *arena = &run->arena;
    const char *port;
    SD_TRY(sd_target_find(run->target.settings.target, run->home, arena, &port, err));
    struct sd_words words = {0};
    SD_PUSH(words, "gdb");
    SD_PUSH(words, "-q");
    add_command(&words, "set confirm off");
    add_command(&words, sd_arena_format(arena, "set substitute-path %s %s", SD_HOME_PREFIX,
                                        gdb_word(run->home, arena)));
    /* The search for the failure may fault many times before the trap. */
    add_command(&words, "handle SIGSEGV SIGBUS SIGILL SIGFPE nostop noprint pass");
    add_command(&words, "run");
    add_command(&words, "handle SIGSEGV SIGBUS SIGILL SIGFPE stop print");
    add_command(&words, sd_arena_format(arena, "add-symbol-file %s -o 0x%" PRIxPTR,
                                        gdb_word(port, arena), sd_debug_image_address()));
    add_command(&words, "tbreak *$rdi");
    add_command(&words, "break sd_run_fault");
    add_command(&words, "set $prologues = $rsi");
    add_command(&words, "continue");
    add_command(&words, "next $prologues"); /* Arguments read wrong until it has run. */
    add_command(&words, "frame");
    const char *command[] = {"--args", run->program, "replay", "--trap"};
    for (size_t i = 0; i < SD_COUNT(command); i++)
        SD_PUSH(words, command[i]);
    SD_EACH(word, run->words)
        SD_PUSH(words, *word);
    SD_PUSH(words, NULL);
    sd_run_stop(); /* Its timer would outlive the exec. */
    execvp("gdb", (char **)words.items);
    free(words.items);
    return sd_fail(err, SD_ESYSTEM, "cannot run gdb: %s", strerror(errno));
}
