#include "subjects/app/trace.h"

#include "base/file.h"
#include "models/formats/markup.h"
#include "models/reference/effects.h"
#include "subjects/app/profile.h"

#include <libxml/xmlwriter.h>

#include <string.h>

enum {
    CHUNK = 256 * SD_PAGE
};

static const char *const type_names[] = {"", "file", "directory", "symlink"};
static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void write_data(xmlNode *parent, const uint8_t *data, size_t size)
{
    xmlBuffer *buffer = xmlBufferCreate();
    xmlBufferSetAllocationScheme(buffer, XML_BUFFER_ALLOC_DOUBLEIT);
    xmlTextWriter *writer = xmlNewTextWriterMemory(buffer, 0);
    xmlTextWriterWriteBase64(writer, (const char *)data, 0, (int)size);
    xmlFreeTextWriter(writer);
    char *text = (char *)buffer->content;
    for (char *line_end = text; (line_end = strchr(line_end, '\r'));)
        *line_end = ' ';
    sd_element(parent, "data", text);
    xmlBufferFree(buffer);
}

static void write_bystander(xmlNode *parent, const struct sd_entry *entry, bool is_withheld,
                            uint8_t *chunk, struct sd_arena *arena)
{
    xmlNode *node = sd_element(parent, "bystander", NULL);
    sd_attribute(node, "path", sd_quoted(arena, entry->path));
    sd_attribute(node, "type", type_names[entry->attributes.type]);
    sd_number_attribute(node, "file", entry->first_link + 1);
    sd_number_attribute(node, "mode", entry->attributes.mode);
    sd_number_attribute(node, "age", entry->attributes.mtime);
    if (is_withheld) {
        sd_number_attribute(node, "withheld-bytes", entry->content.size);
        return;
    }
    for (uint64_t start = 0; start < entry->content.size; start += CHUNK) {
        size_t size = SD_MIN(entry->content.size - start, (uint64_t)CHUNK);
        sd_content_read(&entry->content, start, chunk, size);
        write_data(node, chunk, size);
    }
}

void sd_program_write(const struct sd_settings *settings, xmlNode *root, struct sd_arena *arena)
{
    const struct sd_program *program = sd_program_of(settings);
    sd_attribute(root, "command", program->command);
    sd_attribute(root, "check", program->check ? sd_quoted(arena, program->check) : NULL);
    sd_number_attribute(root, "threshold", program->threshold);
    sd_number_attribute(root, "setup-calls", program->setup_count);
    if (program->check && program->folder)
        sd_attribute(root, "folder", sd_quoted(arena, program->folder));
    sd_attribute(root, "private", program->is_private ? "yes" : NULL);
    sd_attribute(root, "durable", program->durable ? "yes" : "no");
    sd_attribute(root, "amplify", program->amplifies ? "yes" : "no");
    SD_EACH(recorded, program->calls) {
        xmlNode *node = sd_element(root, "recorded", NULL);
        sd_attribute(node, "call", sd_call_string(arena, &recorded->call));
        sd_attribute(node, "source", recorded->source);
        sd_attribute(node, "continues", recorded->continues ? "yes" : NULL);
        sd_attribute(node, "withheld", recorded->is_withheld ? "yes" : NULL);
        if (recorded->call.data && !recorded->is_withheld)
            write_data(node, recorded->call.data, recorded->call.length);
    }
    uint8_t *chunk = sd_arena_take(arena, CHUNK);
    SD_EACH(entry, program->bystanders) {
        if (program->check)
            write_bystander(root, entry, sd_words_hold(&program->withheld, entry->path), chunk,
                            arena);
    }
}

/* libxml2 has validated the text as base64, but offers no decoder. */
static void read_data(const xmlNode *parent, struct sd_text *data)
{
    data->count = 0;
    for (const xmlNode *node = sd_xml_child(parent, "data"); node; node = sd_xml_next(node)) {
        xmlChar *text = xmlNodeGetContent(node);
        uint32_t bits = 0;
        unsigned count = 0;
        for (const xmlChar *letter = text; letter && *letter; letter++) {
            const char *digit = strchr(digits, *letter);
            bits = digit ? bits << 6 | (uint32_t)(digit - digits) : bits;
            count += digit ? 6 : 0;
            if (count >= 8)
                sd_text_bytes(data, &(char){(char)(bits >> (count -= 8))}, 1);
        }
        xmlFree(text);
    }
}

struct scratch {
    struct sd_words words;
    struct sd_text data;
    uint64_t withheld_bytes;
};

static enum sd_status read_word(const struct sd_xml *xml, const xmlNode *node,
                                const char *attribute, struct scratch *scratch, const char **word,
                                struct sd_error *err)
{
    SD_TRY(sd_split_words(sd_xml_string(xml, node, attribute), xml->arena, &scratch->words, err));
    if (scratch->words.count != 1)
        return sd_fail(err, SD_EINPUT, "%s holds one word, quoted if need be", attribute);
    *word = scratch->words.items[0];
    return SD_OK;
}

static enum sd_status count_withheld(struct scratch *scratch, uint64_t bytes, struct sd_error *err)
{
    if (bytes > SD_FOLDER_BYTE_LIMIT - scratch->withheld_bytes)
        return sd_fail(err, SD_EINPUT, "the files are larger than a folder may be");
    scratch->withheld_bytes += bytes;
    return SD_OK;
}

/* The calls that a recording may hold. */
static const bool is_recorded[SD_OP_COUNT] = {
    [SD_MKDIR] = true,     [SD_RMDIR] = true,   [SD_CREAT] = true,     [SD_UNLINK] = true,
    [SD_LINK] = true,      [SD_RENAME] = true,  [SD_SYMLINK] = true,   [SD_OPEN] = true,
    [SD_CLOSE] = true,     [SD_WRITE] = true,   [SD_READ] = true,      [SD_TRUNCATE] = true,
    [SD_FALLOCATE] = true, [SD_FSYNC] = true,   [SD_FDATASYNC] = true, [SD_SYNC] = true,
    [SD_CHMOD] = true,     [SD_REMOUNT] = true, [SD_WRITEBACK] = true};

static enum sd_status read_call(const struct sd_xml *xml, const xmlNode *node,
                                struct scratch *scratch, struct sd_program *program,
                                struct sd_error *err)
{
    struct sd_call call;
    SD_TRY(sd_split_words(sd_xml_string(xml, node, "call"), xml->arena, &scratch->words, err));
    if (scratch->words.count == 0)
        return sd_fail(err, SD_EINPUT, "the call is empty");
    SD_TRY(sd_call_parse(&scratch->words, &call, err));
    read_data(node, &scratch->data);
    bool is_withheld = call.op == SD_WRITE && sd_xml_has(node, "withheld", "yes");
    if (!is_recorded[call.op] ||
        scratch->data.count != (call.op == SD_WRITE && !is_withheld ? call.length : 0))
        return sd_fail(err, SD_EINPUT,
                       "this is no recorded call, or its data has the wrong length");
    if (is_withheld) {
        SD_TRY(count_withheld(scratch, call.length, err));
        call.data = sd_stand_in(program->calls.count, call.length, xml->arena);
    } else {
        call.data = call.op == SD_WRITE ? SD_KEEP(xml->arena, scratch->data) : NULL;
    }
    const char *source = sd_xml_string(xml, node, "source");
    sd_program_add(program, call, source ? sd_printable(xml->arena, source) : "");
    SD_LAST(program->calls).continues = sd_xml_has(node, "continues", "yes");
    SD_LAST(program->calls).is_withheld = is_withheld;
    return SD_OK;
}

static enum sd_status read_path(const struct sd_xml *xml, const xmlNode *node,
                                const char *attribute, struct scratch *scratch, const char **path,
                                struct sd_error *err)
{
    SD_TRY(read_word(xml, node, attribute, scratch, path, err));
    const char *enclosed = sd_arena_format(xml->arena, "%s/", *path);
    if (**path != '/' || strstr(enclosed, "//") || strstr(enclosed, "/./") ||
        strstr(enclosed, "/../"))
        return sd_fail(err, SD_EINPUT, "'%.80s' is not a plain path", *path);
    return SD_OK;
}

static enum sd_status read_bystander(const struct sd_xml *xml, const xmlNode *node,
                                     struct scratch *scratch, struct sd_program *program,
                                     struct sd_error *err)
{
    struct sd_entry *entry = &program->bystanders.items[program->bystanders.count++];
    size_t type;
    SD_TRY(read_path(xml, node, "path", scratch, &entry->path, err));
    SD_TRY(sd_match_word(sd_xml_string(xml, node, "type"), "type", type_names + 1,
                         SD_COUNT(type_names) - 1, &type, err));
    read_data(node, &scratch->data);
    entry->inode = sd_xml_number(node, "file");
    entry->attributes = (struct sd_attributes){.type = (enum sundew_type)(type + 1),
                                               .mode = (uint32_t)sd_xml_number(node, "mode"),
                                               .mtime = (uint32_t)sd_xml_number(node, "age")};
    entry->content =
        sd_content_of(xml->arena, (const uint8_t *)scratch->data.items, scratch->data.count);
    uint64_t withheld = sd_xml_number(node, "withheld-bytes");
    if (withheld == 0)
        return SD_OK;
    SD_TRY(count_withheld(scratch, withheld, err));
    entry->content = sd_content_resize(xml->arena, (struct sd_content){0}, withheld);
    program->withheld.items[program->withheld.count++] = entry->path;
    return SD_OK;
}

static enum sd_status read_check(const struct sd_xml *xml, const xmlNode *root,
                                 struct scratch *scratch, struct sd_program *program,
                                 struct sd_error *err)
{
    if (sd_xml_string(xml, root, "check"))
        SD_TRY(read_word(xml, root, "check", scratch, &program->check, err));
    if (sd_xml_string(xml, root, "folder"))
        SD_TRY(read_path(xml, root, "folder", scratch, &program->folder, err));
    return SD_OK;
}

enum sd_status sd_program_read(const struct sd_stored_recording *stored,
                               struct sd_settings *settings, struct sd_error *err)
{
    const struct sd_xml *xml = stored->xml;
    const xmlNode *root = stored->element;
    struct sd_program *program = SD_NEW(xml->arena, struct sd_program, 1);
    settings->recording = program;
    *program = (struct sd_program){
        .command = sd_printable(xml->arena, sd_xml_string(xml, root, "command")),
        .setup_count = sd_xml_number(root, "setup-calls"),
        .bystanders.items =
            SD_NEW(xml->arena, struct sd_entry, xmlChildElementCount((xmlNode *)root)),
        .withheld.items = SD_NEW(xml->arena, const char *, xmlChildElementCount((xmlNode *)root)),
        .is_private = sd_xml_has(root, "private", "yes"),
        .threshold = sd_xml_number(root, "threshold"),
        .durable = sd_xml_has(root, "durable", "yes"),
        .amplifies = sd_xml_has(root, "amplify", "yes")};
    struct scratch scratch = {0};
    enum sd_status status =
        sd_xml_locate(xml, root, read_check(xml, root, &scratch, program, err), err);
    for (xmlNode *node = xmlFirstElementChild((xmlNode *)root); node && status == SD_OK;
         node = xmlNextElementSibling(node))
        status = sd_xml_locate(xml, node,
                               sd_xml_is(node, "recorded")
                                   ? read_call(xml, node, &scratch, program, err)
                                   : read_bystander(xml, node, &scratch, program, err),
                               err);
    if (status == SD_OK && program->setup_count > program->calls.count)
        status = sd_xml_locate(
            xml, root, sd_fail(err, SD_EINPUT, "setup-calls exceeds the number of calls"), err);
    struct sd_recorded *calls = program->calls.items;
    program->calls.items = SD_KEEP(xml->arena, program->calls);
    if (status == SD_OK)
        sd_view_finish(&program->bystanders);
    sd_words_sort(&program->withheld);
    free(calls);
    free(scratch.words.items);
    free(scratch.data.items);
    return status;
}
