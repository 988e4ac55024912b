#include "base/unicode.h"

#include <stdio.h>
#include <string.h>
#include <unictype.h>
#include <uniname.h>
#include <unistr.h>

static enum sd_character_kind kind_of(ucs4_t code)
{
    switch (code) {
    case '\0':
        return SD_CHAR_END;
    case '\n':
    case 0x85:   /* Next line. */
    case 0x2028: /* Line separator. */
    case 0x2029: /* Paragraph separator. */
        return SD_CHAR_LINE_END;
    case ';':
    case 0x37e:  /* The Greek question mark, which looks the same. */
    case 0xff1b: /* Fullwidth. */
        return SD_CHAR_SEMICOLON;
    case '\'':
    case 0x2018:
    case 0x2019:
    case 0x201a:
    case 0x201b:
    case 0x2039:
    case 0x203a:
    case 0xff07:
        return SD_CHAR_SINGLE_QUOTE;
    default:
        break;
    }
    if (uc_is_property_white_space(code))
        return SD_CHAR_SPACE;
    if (uc_is_general_category_withtable(code, UC_CATEGORY_MASK_Cc))
        return SD_CHAR_CONTROL;
    if (uc_is_property_join_control(code) || uc_is_property_variation_selector(code))
        return SD_CHAR_JOINER;
    if (uc_is_property_default_ignorable_code_point(code))
        return SD_CHAR_INVISIBLE;
    if (uc_is_property_dash(code))
        return SD_CHAR_DASH;
    return uc_is_property_quotation_mark(code) ? SD_CHAR_DOUBLE_QUOTE : SD_CHAR_PLAIN;
}

struct sd_character sd_character_at(const char *text)
{
    uint8_t first = (uint8_t)*text;
    if (first >= 'A' && first <= '~') /* Most of any file. */
        return (struct sd_character){.kind = SD_CHAR_PLAIN, .code = first, .length = 1};
    ucs4_t code = 0;
    int length = u8_strmbtouc(&code, (const uint8_t *)text);
    if (length < 0)
        return (struct sd_character){.kind = SD_CHAR_STRAY, .code = first, .length = 1};
    return (struct sd_character){.kind = kind_of(code), .code = code, .length = (size_t)length};
}

size_t sd_whole_characters(const char *text, size_t limit)
{
    size_t length = 0;
    for (size_t next; (next = sd_character_at(text + length).length) && length + next <= limit;)
        length += next;
    return length;
}

bool sd_is_blank(struct sd_character character)
{
    return character.kind == SD_CHAR_SPACE || character.kind == SD_CHAR_LINE_END ||
           character.kind == SD_CHAR_INVISIBLE || character.kind == SD_CHAR_JOINER;
}

const char *sd_past_blanks(const char *text)
{
    for (struct sd_character next;
         sd_is_blank(next = sd_character_at(text)) && next.kind != SD_CHAR_LINE_END;)
        text += next.length;
    return text;
}

const char *sd_past_blank_lines(const char *text)
{
    for (struct sd_character next; sd_is_blank(next = sd_character_at(text));)
        text += next.length;
    return text;
}

struct sd_character_name sd_character_name(struct sd_character character)
{
    struct sd_character_name name;
    char buffer[UNINAME_MAX];
    const char *official = unicode_character_name(character.code, buffer);
    if (!official)
        official = character.kind == SD_CHAR_CONTROL ? "(a control character)" : "(unnamed)";
    if (character.kind == SD_CHAR_STRAY)
        snprintf(name.text, sizeof name.text, "the byte 0x%02x, which is not UTF-8",
                 character.code);
    else
        snprintf(name.text, sizeof name.text, "U+%04X %.100s", character.code, official);
    return name;
}

static bool is_worth_naming(struct sd_character character, bool is_keyword)
{
    if (character.kind == SD_CHAR_CONTROL)
        return true;
    if (sd_is_ascii(character))
        return false;
    return is_keyword || character.kind != SD_CHAR_PLAIN ||
           !uc_is_general_category_withtable(character.code,
                                             UC_CATEGORY_MASK_L | UC_CATEGORY_MASK_M);
}

void sd_error_name_character(struct sd_error *err, const char *text, bool is_keyword)
{
    if (strstr(err->message, " U+") || strstr(err->message, "not UTF-8"))
        return;
    for (struct sd_character next; (next = sd_character_at(text)).length; text += next.length) {
        if (!is_worth_naming(next, is_keyword))
            continue;
        size_t used = strlen(err->message);
        snprintf(err->message + used, sizeof err->message - used, " (it holds %s)",
                 sd_character_name(next).text);
        return;
    }
}
