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

enum sd_status require_consent(struct invocation *run, const char *trace,
                               const struct sd_settings *settings, struct sd_error *err)
{
    struct sd_words commands = sd_recording_words(settings, &run->arena).commands;
    bool has_command = commands.count > 0;
    bool has_port = settings->profile->has_port && !run->arguments.settings.target &&
                    sd_is_port_path(settings->target);
    for (size_t i = 0; i < commands.count; i += 2)
        show(run, commands.items[i], commands.items[i + 1]);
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
