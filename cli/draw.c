#include "cli/cli.h"

#include "base/file.h"
#include "subjects/subjects.h"
#include "traces/page.h"
#include "traces/picture.h"
#include "traces/trace.h"

#include <string.h>

enum sd_status command_draw(struct invocation *run, struct sd_error *err)
{
    static const char *const formats[] = {"svg", "png", "pdf", "dot", "html"};
    const char *output = run->arguments.operands.items[1];
    const char *dot = strrchr(output, '.');
    size_t format;
    if (!dot)
        return sd_fail(err, SD_EINPUT, "%s: the name must end in .svg, .png, .pdf, .dot or .html",
                       output);
    SD_TRY(sd_match_word(dot + 1, "picture format", formats, SD_COUNT(formats), &format, err));
    if (sd_is_same_file(output, run->arguments.operands.items[0]))
        return sd_fail(err, SD_EINPUT, "%s is the trace; name another file", output);
    struct sd_finding finding;
    SD_TRY(
        sd_trace_read(run->arguments.operands.items[0], sd_profiles, &run->arena, &finding, err));
    keep_outputs_private(finding.settings);
    bool is_page = strcmp(formats[format], "html") == 0;
    struct sd_text picture = {0};
    enum sd_status status =
        sd_picture_draw(&finding, is_page ? "svg" : formats[format], &picture, err);
    if (status == SD_OK && is_page) {
        const char *svg = sd_text_finish(&picture, &run->arena);
        sd_page_write_trace(&picture, &finding, svg);
    }
    if (status == SD_OK)
        status = sd_write_file(output, picture.items, picture.count, err);
    free(picture.items);
    return status;
}
