/* cli/outputs.c: refuses, before any work, an output that would replace something of the user's. */
#include "cli/cli.h"

#include "base/file.h"
#include "base/path.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OUTPUT_COUNT = 5
};

struct output {
    const char *flag;
    const char *path;
};

/* Returns how many there are. Devices and pipes are written to, and never replaced. */
static size_t list_outputs(const struct arguments *arguments, struct output outputs[OUTPUT_COUNT])
{
    const struct output named[OUTPUT_COUNT] = {
        {"--junit", arguments->junit},
        {"--sarif", arguments->sarif},
        {"--image", arguments->image},
        {"--export", arguments->export},
        {"--update-baseline", arguments->update_baseline ? arguments->baseline : NULL}};
    size_t count = 0;
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        struct stat status;
        if (named[i].path && (stat(named[i].path, &status) != 0 || S_ISREG(status.st_mode)))
            outputs[count++] = named[i];
    }
    return count;
}

enum sd_status spare_input(struct invocation *run, const char *input, struct sd_error *err)
{
    struct output outputs[OUTPUT_COUNT];
    if (!input || !*input)
        return SD_OK;
    /* The output folder passes over the names that are taken. */
    if (sd_lies_within(input, output_folder(run)))
        SD_PUSH(run->folder.taken, sd_resolve_path(input, &run->arena));
    size_t count = list_outputs(&run->arguments, outputs);
    for (size_t i = 0; i < count; i++) {
        if (outputs[i].path != input && sd_is_same_place(outputs[i].path, input))
            return sd_fail(err, SD_EINPUT,
                           "%s would replace %.500s, which this run uses; name another file",
                           outputs[i].flag, input);
    }
    return SD_OK;
}

/* Any word of a command may name a file, and so may what follows an = in one. */
static enum sd_status spare_named_files(struct invocation *run, const char *command,
                                        struct sd_error *err)
{
    if (command && access(command, F_OK) == 0)
        SD_TRY(spare_input(run, command, err));
    for (char *rest = sd_arena_string(&run->arena, command); rest;) {
        const char *word = strsep(&rest, " \t\n;&|<>()='\"`");
        if (access(word, F_OK) == 0)
            SD_TRY(spare_input(run, word, err));
    }
    return SD_OK;
}

enum sd_status spare_pmem_program(struct invocation *run, const struct sd_pmem_program *program,
                                  struct sd_error *err)
{
    SD_TRY(spare_input(run, program->pool, err));
    SD_TRY(spare_input(run, program->start, err));
    SD_TRY(spare_input(run, program->store_log, err));
    SD_EACH(word, program->words)
        SD_TRY(spare_named_files(run, *word, err));
    return spare_named_files(run, program->check, err);
}

enum sd_status spare_sources(struct invocation *run, struct sd_error *err)
{
    struct output outputs[OUTPUT_COUNT];
    if (!run->target.port.image.elf || list_outputs(&run->arguments, outputs) == 0)
        return SD_OK;
    struct sd_words paths = {0};
    SD_EACH(row, *sd_port_sources(&run->target.port)) {
        if (row->source.path && (paths.count == 0 || SD_LAST(paths) != row->source.path))
            SD_PUSH(paths, row->source.path);
    }
    sd_words_sort(&paths);
    enum sd_status status = SD_OK;
    for (size_t i = 0; i < paths.count && status == SD_OK; i++)
        status = spare_input(run, paths.items[i], err);
    free(paths.items);
    return status;
}

/* What the file is, if it is of a kind that runs read and that no flag writes. Otherwise NULL. */
static const char *recognise(const char *path)
{
    static const struct {
        const char *mark;
        bool leads;
        const char *kind;
    } kinds[] = {{"\177ELF", true, "a program"},      {"#!", true, "a script"},
                 {"# sundew seed ", true, "a seed"},  {"{\"sundew_ledger\"", true, "a ledger"},
                 {"<baseline", false, "a baseline"},  {"<trace ", false, "a trace"},
                 {"<contract ", false, "a contract"}, {"<bounds ", false, "a file of bounds"}};
    struct sd_head head;
    sd_read_head(path, &head);
    for (size_t i = 0; i < SD_COUNT(kinds); i++) {
        const char *found = strstr(head.bytes, kinds[i].mark);
        if (found && (found == head.bytes || !kinds[i].leads))
            return kinds[i].kind;
    }
    return sd_ends_with(path, ".ledger") ? "a ledger's name" : NULL;
}

static enum sd_status spare_stored_files(struct invocation *run, struct sd_error *err)
{
    struct output outputs[OUTPUT_COUNT];
    size_t count = list_outputs(&run->arguments, outputs);
    for (size_t i = 0; i < count; i++) {
        const char *path = outputs[i].path;
        const char *kind = path == run->arguments.baseline ? NULL : recognise(path);
        if (kind)
            return sd_fail(err, SD_EINPUT,
                           "%.500s is %s, which %s does not replace; name another file", path, kind,
                           outputs[i].flag);
        SD_TRY(spare_input(run, path, err));
    }
    return SD_OK;
}

enum sd_status check_outputs(struct invocation *run, struct sd_error *err)
{
    const struct arguments *arguments = &run->arguments;
    const char *const files[] = {arguments->baseline,      arguments->setup_file, arguments->pool,
                                 arguments->input,         arguments->dictionary, arguments->import,
                                 arguments->settings.start};
    /* These are files only if they exist. */
    const char *const names[] = {arguments->bounds, arguments->contract, arguments->settings.target,
                                 arguments->check};
    for (size_t i = 0; i < SD_COUNT(files); i++)
        SD_TRY(spare_input(run, files[i], err));
    SD_EACH(file, arguments->workloads)
        SD_TRY(spare_input(run, *file, err));
    for (size_t i = 0; i < SD_COUNT(names); i++)
        SD_TRY(spare_named_files(run, names[i], err));
    SD_EACH(operand, arguments->operands)
        SD_TRY(spare_named_files(run, *operand, err));
    SD_TRY(spare_stored_files(run, err));
    if (arguments->out && strcmp(sd_printable(&run->arena, arguments->out), arguments->out) != 0)
        return sd_fail(
            err, SD_EINPUT,
            "--out %.500s holds a control character or is not UTF-8, so no report could name its files",
            arguments->out);
    return SD_OK;
}
