#include "sim/compile/cc_request.h"

#include <string.h>

/* Each list has a space before and after every word. */
static const char flags_with_value[] =
    " -I -D -U -B -T -e -u -z -include -imacros -isystem -iquote -idirafter -iprefix -isysroot "
    "-iwithprefix -iwithprefixbefore -include-pch -Xclang -Xpreprocessor -Xassembler -Xlinker "
    "-mllvm -target -rpath --sysroot --param --include ";
static const char flags_that_join[] = " -o -l -L -x -MF -MJ -MT -MQ ";
static const char long_flags_that_join[] = " --output --language ";
static const char no_code[] = " -E -M -MM -fsyntax-only ";

/* Sundew does its own linking and sanitising, and stands in for these libraries. */
static const char ignored_flags[] =
    " -shared -static -pie -no-pie -s -rdynamic -lc -lm -lrt -ldl -lpthread -lpmem -lstdc++ -lc++ -lsupc++ ";
static const char *const ignored_prefixes[] = {"-Wl,", "-gsplit-dwarf", "--coverage"};

static const char object_suffixes[] = " .o .a .lo ";
static const char port_languages[] = " c c++ ";
static const struct {
    const char *language;
    const char *suffixes;
    bool suits_programs;
} languages[] = {
    {"c", " .c ", true},
    {"c++", " .cc .cp .cpp .cxx .c++ .C .CC .CPP .CXX .C++ ", true},
    {"cpp-output", " .i ", true},
    {"c++-cpp-output", " .ii ", true},
    {"objective-c", " .m ", true},
    {"objective-c++", " .mm .M ", true},
    {"assembler", " .s .asm ", false},
    {"assembler-with-cpp", " .S ", false},
    {"ir", " .ll .bc ", false},
    {"c-header", " .h ", false},
};

struct parser {
    struct sd_cc_request *request;
    const char *language; /* Of the last -x, or NULL. */
};

static bool is_among(const char *word, const char *list)
{
    size_t length = word ? strlen(word) : 0;
    for (const char *found = list; length > 0 && (found = strstr(found + 1, word));) {
        if (found[-1] == ' ' && found[length] == ' ' && !strchr(word, ' '))
            return true;
    }
    return false;
}

bool sd_cc_has_flag(const struct sd_words *flags, const char *prefix)
{
    SD_EACH(flag, *flags) {
        if (sd_starts_with(*flag, prefix))
            return true;
    }
    return false;
}

static bool is_ignored(const struct sd_cc_request *request, const char *word)
{
    if (sd_starts_with(word, "-fsanitize") || strcmp(word, "--program") == 0)
        return true;
    if (request->code == SD_PROGRAM_CODE)
        return false;
    for (size_t i = 0; i < SD_COUNT(ignored_prefixes); i++) {
        if (sd_starts_with(word, ignored_prefixes[i]))
            return true;
    }
    return is_among(word, ignored_flags);
}

static const char *language_of(const struct parser *parser, const char *path)
{
    const char *suffix = strrchr(path, '.');
    if (is_among(suffix, object_suffixes))
        return NULL;
    for (size_t i = 0; i < SD_COUNT(languages) && !parser->language; i++) {
        bool is_implied = is_among(languages[i].language, port_languages) ||
                          parser->request->code == SD_PROGRAM_CODE;
        if (is_implied && is_among(suffix, languages[i].suffixes))
            return languages[i].language;
    }
    return parser->language;
}

static void take_dependency_flag(struct parser *parser, const char *word)
{
    struct sd_cc_request *request = parser->request;
    SD_PUSH(request->dependency_flags, word);
    if (sd_starts_with(word, "-MF") || sd_starts_with(word, "-MJ"))
        SD_PUSH(request->side_outputs, word + strlen("-MF"));
    if (sd_starts_with(word, "-Wp,-MD,") || sd_starts_with(word, "-Wp,-MMD,"))
        SD_PUSH(request->side_outputs, strrchr(word, ',') + 1);
}

static void take_word(struct parser *parser, const char *word)
{
    struct sd_cc_request *request = parser->request;
    if (is_among(word, no_code))
        request->goal = SD_CC_NO_CODE;
    if (sd_starts_with(word, "-O") || sd_starts_with(word, "--optimize"))
        request->is_optimised = strcmp(word, "-O0") != 0 && strcmp(word, "--optimize=0") != 0;

    if (word[0] != '-' || word[1] == '\0') {
        SD_PUSH(request->inputs,
                (struct sd_cc_input){.word = word, .language = language_of(parser, word)});
    } else if (strcmp(word, "--library") == 0) {
        request->code = SD_MAX(request->code, SD_LIBRARY_CODE);
        request->has_early_hooks = true;
    } else if (strcmp(word, "--early-hooks") == 0) {
        request->has_early_hooks = request->tests_ready_lines = true;
    } else if (word[1] == 'o') {
        request->output = word + 2;
    } else if (word[1] == 'x') {
        parser->language = strcmp(word, "-xnone") == 0 ? NULL : word + 2;
    } else if (is_among(word, " -c -S ")) {
        request->goal = SD_MAX(request->goal, word[1] == 'c' ? SD_CC_OBJECT : SD_CC_ASSEMBLY);
    } else if (word[1] == 'M' || sd_starts_with(word, "-Wp,-M")) {
        take_dependency_flag(parser, word);
    } else if (is_ignored(request, word)) {
        return;
    } else if (word[1] == 'l' || word[1] == 'L' || sd_starts_with(word, "-Wl,")) {
        SD_PUSH(request->inputs, (struct sd_cc_input){.word = word});
    } else {
        SD_PUSH(request->flags, word);
    }
}

/* "--output=FILE" becomes "-oFILE", and "--language=NAME" "-xNAME". */
static const char *shortened(struct sd_arena *arena, const char *word)
{
    if (sd_starts_with(word, "--output="))
        return sd_arena_format(arena, "-o%s", word + strlen("--output="));
    if (sd_starts_with(word, "--language="))
        return sd_arena_format(arena, "-x%s", word + strlen("--language="));
    return word;
}

static enum sd_status check_program_input(const struct sd_cc_request *request,
                                          const struct sd_cc_input *input, struct sd_error *err)
{
    if (!input->language && request->goal == SD_CC_LINK)
        return SD_OK;
    for (size_t i = 0; input->language && i < SD_COUNT(languages); i++) {
        if (languages[i].suits_programs && strcmp(input->language, languages[i].language) == 0)
            return SD_OK;
    }
    return sd_fail(
        err, SD_EINPUT,
        "%s: Sundew instruments C, C++ and Objective-C sources; to link other code, whose stores it sees only by cache line, compile that with clang -c",
        input->word);
}

static enum sd_status check_input(const struct sd_cc_request *request,
                                  const struct sd_cc_input *input, struct sd_error *err)
{
    bool is_flag = input->word[0] == '-' && input->word[1] != '\0';
    if (is_flag || is_among(strrchr(input->word, '.'), object_suffixes))
        return SD_OK;
    if (request->code == SD_PROGRAM_CODE)
        return check_program_input(request, input, err);
    if (is_among(input->language, port_languages) && !sd_ends_with(input->word, ".i"))
        return SD_OK;
    return sd_fail(
        err, SD_EINPUT,
        "%s: a port is built from C and C++ sources, and from objects and archives that sundew cc compiled",
        input->word);
}

enum sd_status sd_cc_parse(struct sd_cc_request *request, const struct sd_words *arguments,
                           struct sd_arena *arena, struct sd_error *err)
{
    struct parser parser = {.request = request};
    SD_EACH(word, *arguments) {
        if (strcmp(*word, "--program") == 0)
            request->code = SD_PROGRAM_CODE;
    }
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        bool is_long = is_among(word, long_flags_that_join);
        bool joins = is_long || is_among(word, flags_that_join);
        bool has_value = is_among(word, flags_with_value);
        if (word[0] == '@')
            return sd_fail(err, SD_EINPUT, "response files such as %.80s are not supported", word);
        if ((joins || has_value) && ++i == arguments->count)
            return sd_fail(err, SD_EINPUT, "%s needs a value", word);
        if (joins)
            word = sd_arena_format(arena, "%s%s%s", word, is_long ? "=" : "", arguments->items[i]);
        take_word(&parser, shortened(arena, word));
        if (has_value)
            SD_PUSH(request->flags, arguments->items[i]);
    }
    for (size_t i = 0; i < request->inputs.count && request->goal != SD_CC_NO_CODE; i++)
        SD_TRY(check_input(request, &request->inputs.items[i], err));
    return SD_OK;
}

void sd_cc_request_free(struct sd_cc_request *request)
{
    free(request->flags.items);
    free(request->dependency_flags.items);
    free(request->side_outputs.items);
    free(request->inputs.items);
}
