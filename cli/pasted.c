#include "cli/pasted.h"

#include "base/unicode.h"

#include <string.h>
#include <unistd.h>

static enum sd_status refuse(const char *word, struct sd_character character, const char *advice,
                             struct sd_error *err)
{
    if (access(word, F_OK) == 0)
        return SD_OK;
    return sd_fail(err, SD_EINPUT, "'%.80s' holds %s; %s", word, sd_character_name(character).text,
                   advice);
}

enum sd_status check_pasted(const char *word, struct sd_error *err)
{
    struct sd_character first = sd_character_at(word + strspn(word, "-"));
    if (first.kind == SD_CHAR_DASH && !sd_is_ascii(first))
        return refuse(word, first, "an option begins with plain hyphens, as in --help", err);
    if (sd_is_quote(first) && !sd_is_ascii(first))
        return refuse(word, first, "the shell takes only the plain quotes \" and '", err);
    for (const char *rest = word; *rest;) {
        struct sd_character next = sd_character_at(rest);
        struct sd_character after = sd_character_at(rest + next.length);
        bool is_odd = sd_is_blank(next) && !sd_is_ascii(next) && next.kind != SD_CHAR_JOINER;
        bool parts_words = rest == word || after.kind == SD_CHAR_END || after.kind == SD_CHAR_DASH;
        if (is_odd && parts_words)
            return refuse(word, next, "delete it, or type a plain space", err);
        if (next.code == '\r' && after.kind == SD_CHAR_END && !strchr(word, '\n'))
            return refuse(word, next, "save the script with Unix line ends", err);
        rest += next.length;
    }
    return SD_OK;
}

void explain_pasted(const struct sd_words *words, struct sd_error *err)
{
    SD_EACH(word, *words) {
        const char *equals = strrchr(*word, '=');
        const char *value = equals ? equals + 1 : *word;
        if (strstr(err->message, value) && access(value, F_OK) != 0)
            sd_error_name_character(err, value, false);
    }
}
