/* cli/consent.c: a stored file may have come from anyone, so what it names runs only with --trust.
 */
#include "cli/cli.h"

#include "base/path.h"

#include <stdio.h>

/* In full: a harmless start says nothing about the end. */
static void show(struct invocation *run, const char *what, const char *text)
{
    fprintf(stderr, "note: the trace's %s: %s\n", what, sd_printable(&run->arena, text));
}

static void show_pmem(struct invocation *run, const struct sd_pmem_program *program)
{
    if (program->words.count > 0)
        show(run, "program", sd_shell_command(&program->words, &run->arena));
    show(run, "working folder", program->folder);
    if (program->commands.count > 0)
        show(run, "input", sd_words_join(&program->commands, " | ", &run->arena));
    if (program->check)
        show(run, "check command", program->check);
    if (program->observe)
        show(run, "input after a crash", program->observe);
}

enum sd_status require_consent(struct invocation *run, const char *trace,
                               const struct sd_settings *settings, struct sd_error *err)
{
    bool has_command = settings->pmem || (settings->program && settings->program->check);
    bool has_port =
        !settings->pmem && !run->arguments.settings.target && sd_is_port_path(settings->target);
    if (settings->pmem)
        show_pmem(run, settings->pmem);
    else if (has_command)
        show(run, "check command", settings->program->check);
    if (run->arguments.trust || !(has_command || has_port))
        return SD_OK;
    if (has_port)
        show(run, "compiled port", settings->target);
    return sd_fail(err, SD_EINPUT,
                   "%.500s would run that with your rights; if you trust it, add --trust%s", trace,
                   has_command ? "" : ", or else name the port yourself with --target");
}

enum sd_status require_own_port(struct invocation *run, const char *port,
                                const struct sd_words *folders, struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    if (arguments->trust || arguments->settings.target || !sd_is_port_path(port))
        return SD_OK;
    SD_EACH(folder, *folders) {
        if (sd_lies_within(port, *folder))
            return sd_fail(
                err, SD_EINPUT,
                "the port %.400s came with the ledgers, and would run with your rights; if you trust it, add --trust, or else name the port yourself with --target",
                port);
    }
    return SD_OK;
}
