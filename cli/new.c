#include "cli/cli.h"

#include "base/file.h"

#include <dirent.h>
#include <string.h>

/* The templates are working projects of this name, on persistent memory. */
static const char placeholder[] = "scaffold";
static const char *const kinds[] = {"fs", "kv", "unit"};

struct project {
    struct invocation *run;
    const char *folder;
    const char *name;
    const char *kind;
    const struct sd_model *model;
};

static const char *substitute(const char *text, const char *old, const char *new,
                              struct sd_arena *arena)
{
    struct sd_text result = {0};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        sd_text_add(&result, "%.*s%s", (int)(found - text), text, new);
    sd_text_add(&result, "%s", text);
    return sd_text_finish(&result, arena);
}

static bool holds_something(const char *path)
{
    DIR *folder = opendir(path);
    bool found = false;
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));)
        found = strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    if (folder)
        closedir(folder);
    return found;
}

static enum sd_status read_template(const struct project *project, const char *file,
                                    const char **text, struct sd_error *err)
{
    struct sd_arena *arena = &project->run->arena;
    char *contents;
    SD_TRY(sd_read_text(sd_arena_format(arena, "%s/scaffold/%s", project->run->home, file), arena,
                        &contents, err));
    *text = contents;
    return SD_OK;
}

/* The line lists all the devices that a storage serves. The first is the default. */
static const char *put_model_first(const struct project *project, const char *text)
{
    static const char lead[] = "#define MODELS \"";
    struct sd_arena *arena = &project->run->arena;
    const char *list = strstr(text, lead);
    if (!list)
        return text;
    list += strlen(lead);
    size_t length = strcspn(list, "\"");
    struct sd_text result = {0};
    sd_text_add(&result, "%.*s%s", (int)(list - text), text, project->model->name);
    for (char *rest = sd_arena_substring(arena, list, length); rest;) {
        const char *other = strsep(&rest, " ");
        if (strcmp(other, project->model->name) != 0)
            sd_text_add(&result, " %s", other);
    }
    sd_text_add(&result, "%s", list + length);
    return sd_text_finish(&result, arena);
}

/* Puts in place of each line that includes a part the one that this project needs. */
static enum sd_status add_parts(const struct project *project, const char **text,
                                struct sd_error *err)
{
    struct sd_arena *arena = &project->run->arena;
    const char *const parts[][2] = {
        {"#include \"storage-x86.inc\"\n",
         sd_arena_format(arena, "storage-%s.inc", project->model->scaffold)},
        {"#include \"blocks-x86.inc\"\n",
         project->model->is_mapped ? "blocks-x86.inc" : "blocks-device.inc"},
        {"include(checks-fs.cmake)\n", sd_arena_format(arena, "checks-%s.cmake", project->kind)}};
    for (size_t i = 0; i < SD_COUNT(parts); i++) {
        const char *part;
        SD_TRY(read_template(project, parts[i][1], &part, err));
        *text = substitute(*text, parts[i][0], part, arena);
    }
    return SD_OK;
}

static enum sd_status write_file(const struct project *project, const char *template,
                                 const char *file, struct sd_error *err)
{
    struct sd_arena *arena = &project->run->arena;
    const char *text;
    SD_TRY(read_template(project, template, &text, err));
    SD_TRY(add_parts(project, &text, err));
    text = substitute(put_model_first(project, text), placeholder, project->name, arena);
    const char *path = sd_arena_format(arena, "%s/%s", project->folder, file);
    SD_TRY(
        sd_make_folder(sd_arena_substring(arena, path, (size_t)(strrchr(path, '/') - path)), err));
    SD_TRY(sd_write_file(path, text, strlen(text), err));
    sd_text_add(&project->run->output, "wrote %s\n", sd_printable(arena, path));
    return SD_OK;
}

static enum sd_status write_files(const struct project *project, struct sd_error *err)
{
    static const char *const others[] = {"CMakeLists.txt", ".github/workflows/sundew.yml"};
    struct sd_arena *arena = &project->run->arena;
    SD_TRY(write_file(project, sd_arena_format(arena, "%s.c", project->kind),
                      sd_arena_format(arena, "%s.c", project->name), err));
    for (size_t i = 0; i < SD_COUNT(others); i++)
        SD_TRY(write_file(project, others[i], others[i], err));
    return SD_OK;
}

enum sd_status command_new(struct invocation *run, struct sd_error *err)
{
    char *folder = sd_arena_string(&run->arena, run->arguments.operands.items[0]);
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/'; length--)
        folder[length - 1] = '\0';
    const char *name = strrchr(folder, '/') ? strrchr(folder, '/') + 1 : folder;
    if (!sd_is_plain_name(name))
        return sd_fail(
            err, SD_EINPUT,
            "'%.80s' cannot name a project: use up to 64 letters, digits, - and _, and do not start with -",
            name);
    const struct sd_model *model;
    SD_TRY(sd_model_find(run->arguments.settings.model, &model, err));
    if (!model->scaffold)
        return sd_fail(err, SD_EINPUT, "the model %s has no scaffold", model->name);
    size_t kind = 0;
    if (run->arguments.kind)
        SD_TRY(sd_match_word(run->arguments.kind, "kind", kinds, SD_COUNT(kinds), &kind, err));
    if (holds_something(folder))
        return sd_fail(err, SD_EINPUT, "%s exists and is not empty; nothing was written", folder);
    const struct project project = {
        .run = run, .folder = folder, .name = name, .kind = kinds[kind], .model = model};
    SD_TRY(write_files(&project, err));
    sd_text_add(&run->output, "\nCheck it:\n  sundew cc ");
    sd_text_shell_word(&run->output, sd_arena_format(&run->arena, "%s/%s.c", folder, name));
    sd_text_add(&run->output, " -o %s.so && sundew check ./%s.so\n", name, name);
    return SD_OK;
}
