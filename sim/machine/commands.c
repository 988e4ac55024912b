#include "sim/machine/commands.h"

#include "base/file.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 300
};

/* Stands for {image} once the options are in, whose text holds no control character. */
static const char image_mark[] = "\1";

/* The option that the text begins to name, as in "{mount}", or NULL. */
static const char *setting_at(const struct sd_port *port, const char *text, size_t *index)
{
    for (*index = 0; *text == '{' && *index < port->option_count + port->text_defaults.count;
         ++*index) {
        const char *setting = port->options.items[*index];
        size_t length = strcspn(setting, "=");
        if (strncmp(text + 1, setting, length) == 0 && text[1 + length] == '}')
            return setting;
    }
    return NULL;
}

static enum sd_status add_words(const char *setting, struct sd_arena *arena, struct sd_words *words,
                                struct sd_port_command *command, struct sd_error *err)
{
    struct sd_words own = {0};
    enum sd_status status = sd_split_words(strchr(setting, '=') + 1, arena, &own, err);
    if (status != SD_OK)
        sd_error_locate(err, sd_arena_format(arena, "option %.200s", setting), 0);
    SD_EACH(word, own) {
        command->names_other_file = command->names_other_file || access(*word, F_OK) == 0;
        SD_PUSH(*words, *word);
    }
    free(own.items);
    return status;
}

static enum sd_status expand(const struct sd_port *port, const char *word, struct sd_arena *arena,
                             struct sd_words *words, struct sd_port_command *command,
                             struct sd_error *err)
{
    struct sd_text text = {0};
    for (const char *rest = word; *rest;) {
        size_t index;
        const char *setting = setting_at(port, rest, &index);
        if (!setting) {
            bool is_image = sd_starts_with(rest, "{image}");
            sd_text_bytes(&text, is_image ? image_mark : rest, 1);
            rest += is_image ? strlen("{image}") : 1;
            continue;
        }
        const char *value = strchr(setting, '=') + 1;
        bool is_text = index >= port->option_count;
        if (is_text && strcmp(value, port->text_defaults.items[index - port->option_count]) != 0)
            command->has_given_text = true;
        bool is_first = rest == word;
        rest = strchr(rest, '}') + 1;
        if (is_text && is_first && !*rest)
            return add_words(setting, arena, words, command, err);
        sd_text_add(&text, "%s", value);
    }
    SD_PUSH(*words, sd_text_finish(&text, arena));
    return SD_OK;
}

static char *replace(const char *text, const char *from, const char *to, struct sd_arena *arena)
{
    struct sd_text result = {0};
    for (const char *found; (found = strstr(text, from)); text = found + strlen(from))
        sd_text_add(&result, "%.*s%s", (int)(found - text), text, to);
    sd_text_add(&result, "%s", text);
    return sd_text_finish(&result, arena);
}

static struct sd_words with_image(struct sd_words words, const char *image, struct sd_arena *arena)
{
    words.items = SD_KEEP(arena, words);
    SD_EACH(word, words)
        *word = replace(*word, image_mark, image, arena);
    return words;
}

enum sd_status sd_port_command_admit(const struct sd_port *port, struct sd_port_command *command,
                                     struct sd_arena *arena, struct sd_error *err)
{
    if (command->has_given_text && port->distrusts_options)
        return sd_fail(
            err, SD_EINPUT,
            "the stored options would run `%.700s` with your rights; if you trust them, add --trust",
            command->text);
    const char **program = &command->command.arguments.items[0];
    const char *package = port->commands.package;
    command->name = sd_printable(arena, *program);
    *program = sd_find_program(*program, arena);
    if (*program)
        return SD_OK;
    if (!package)
        return sd_fail(err, SD_EINPUT, "the port needs %.200s, which is not installed",
                       command->name);
    return sd_fail(err, SD_EINPUT,
                   "the port needs %.200s; install it with: sudo apt install %.200s", command->name,
                   sd_printable(arena, package));
}

enum sd_status sd_port_command_prepare(const struct sd_port *port, const char *declared,
                                       struct sd_arena *arena, struct sd_port_command *command,
                                       struct sd_error *err)
{
    struct sd_words pattern = {0};
    struct sd_words words = {0};
    size_t setting_count = 0;
    *command = (struct sd_port_command){0};
    enum sd_status status = sd_split_words(declared, arena, &pattern, err);
    while (setting_count < pattern.count && strchr(pattern.items[setting_count], '='))
        setting_count++;
    bool has_program = setting_count < pattern.count && *pattern.items[setting_count] != '{';
    for (size_t i = 0; i < pattern.count && status == SD_OK; i++)
        status = expand(port, pattern.items[i], arena, &words, command, err);
    const struct sd_words all = {.items = SD_KEEP(arena, words), .count = words.count};
    free(pattern.items);
    free(words.items);
    SD_TRY(status);
    if (!has_program)
        return sd_fail(err, SD_EINPUT, "the port's command '%.200s' names no program",
                       sd_printable(arena, declared));
    const struct sd_words shown = with_image(all, "IMAGE", arena);
    command->text = sd_printable(arena, sd_shell_command(&shown, arena));
    command->command = (struct sd_command){
        .environment = {.items = all.items, .count = setting_count},
        .arguments = {.items = all.items + setting_count, .count = all.count - setting_count}};
    return SD_OK;
}

bool sd_port_skips_mkfs_option(const struct sd_port *port, const char *option)
{
    if (!port->start.is_given)
        return false;
    size_t length = strcspn(option, "=");
    for (const char *rest = port->commands.mkfs; rest && (rest = strchr(rest, '{')); rest++) {
        if (strncasecmp(rest + 1, option, length) == 0 && rest[1 + length] == '}')
            return true;
    }
    return false;
}

enum sd_status sd_port_command_run(const struct sd_port_command *command, const char *image,
                                   struct sd_arena *arena, struct sd_command_result *result,
                                   struct sd_error *err)
{
    const struct sd_command whole = {
        .environment = with_image(command->command.environment, image, arena),
        .arguments = with_image(command->command.arguments, image, arena)};
    SD_TRY(sd_command_run(&whole, PATIENCE_SECONDS, arena, result, err));
    result->output = replace(result->output, image, "IMAGE", arena);
    return SD_OK;
}
