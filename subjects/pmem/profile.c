#include "subjects/pmem/profile.h"

#include "models/formats/markup.h"

static void write_program(const struct sd_settings *settings, xmlNode *node, struct sd_arena *arena)
{
    const struct sd_pmem_program *program = sd_pmem_of(settings);
    sd_attribute(node, "has-start", program->start ? "yes" : "no");
    sd_attribute(node, "fed", program->is_fed ? "yes" : "no");
    sd_attribute(node, "is-pmem", program->is_not_pmem ? "no" : "yes");
    sd_attribute(node, "page-granularity", program->has_page_granularity ? "yes" : "no");
    sd_word_element(node, "folder", program->folder, arena);
    sd_word_element(node, "pool", program->pool, arena);
    sd_word_element(node, "store-log", program->store_log, arena);
    SD_EACH(word, program->words)
        sd_word_element(node, "argument", *word, arena);
    sd_word_element(node, program->check ? "check" : "observe",
                    program->check ? program->check : program->observe, arena);
    sd_word_element(node, "ignore", program->ignored, arena);
    sd_word_element(node, "any-order", program->any_order, arena);
    SD_EACH(command, program->commands)
        sd_word_element(node, "command", *command, arena);
}

static enum sd_status read_program(const struct sd_stored_recording *stored,
                                   struct sd_settings *settings, struct sd_error *err)
{
    const struct sd_xml *xml = stored->xml;
    const xmlNode *node = stored->element;
    struct sd_pmem_program *program = SD_NEW(xml->arena, struct sd_pmem_program, 1);
    const char *const names[] = {"folder",  "pool",   "store-log", "check",
                                 "observe", "ignore", "any-order"};
    const char **words[] = {&program->folder,   &program->pool,    &program->store_log,
                            &program->check,    &program->observe, &program->ignored,
                            &program->any_order};
    for (size_t i = 0; i < SD_COUNT(names); i++) {
        if (sd_xml_child(node, names[i]))
            SD_TRY(sd_xml_word(xml, sd_xml_child(node, names[i]), words[i], err));
    }
    SD_TRY(sd_xml_words(xml, node, "argument", &program->words, err));
    SD_TRY(sd_xml_words(xml, node, "command", &program->commands, err));
    program->is_fed = sd_xml_has(node, "fed", "yes");
    program->is_not_pmem = sd_xml_has(node, "is-pmem", "no");
    program->has_page_granularity = sd_xml_has(node, "page-granularity", "yes");
    program->start = sd_xml_has(node, "has-start", "yes") ? stored->attachment : NULL;
    settings->recording = program;
    if (program->store_log && (program->is_fed || program->observe || program->commands.count))
        return sd_xml_locate(xml, node, sd_fail(err, SD_EINPUT, "a store log takes no input"), err);
    return SD_OK;
}

static void add_command(struct sd_words *commands, const char *heading, const char *text)
{
    SD_PUSH(*commands, heading);
    SD_PUSH(*commands, text);
}

static struct sd_words list_commands(const struct sd_pmem_program *program, struct sd_arena *arena)
{
    struct sd_words commands = {0};
    if (program->words.count > 0)
        add_command(&commands, "program", sd_shell_command(&program->words, arena));
    add_command(&commands, "working folder", program->folder);
    if (program->commands.count > 0)
        add_command(&commands, "input", sd_words_join(&program->commands, " | ", arena));
    if (program->check)
        add_command(&commands, "check command", program->check);
    if (program->observe)
        add_command(&commands, "input after a crash", program->observe);
    struct sd_words kept = {.items = SD_KEEP(arena, commands), .count = commands.count};
    free(commands.items);
    return kept;
}

static struct sd_recording_words describe(const struct sd_settings *settings,
                                          struct sd_arena *arena)
{
    const struct sd_pmem_program *program = sd_pmem_of(settings);
    struct sd_recording_words words = {.input = &program->commands,
                                       .commands = list_commands(program, arena)};
    if (program->store_log)
        words.line =
            sd_arena_format(arena, "store log: %s", sd_printable(arena, program->store_log));
    else if (program->commands.count == 0)
        words.line = sd_arena_format(
            arena, "program: %s", sd_printable(arena, sd_words_join(&program->words, " ", arena)));
    return words;
}

static const struct sd_recording_format format = {
    .write = write_program,
    .read = read_program,
    .describe = describe,
};

const struct sd_profile sd_pmem_profile = {
    .element = "pmem",
    .format = &format,
    .noun = "program",
    .workload = "step",
    .fuzzed_workload = "run",
    .has_checker = true,
    .shares_helpers = true,
};
