#include "subjects/app/trace.h"

#include "base/file.h"
#include "models/formats/markup.h"
#include "models/reference/effects.h"
#include "subjects/app/data_file.h"
#include "subjects/app/profile.h"

#include <libxml/xmlwriter.h>

#include <string.h>

enum {
    OWN_STAND_IN_BYTES = 128 << 20 /* Further writes that are withheld share one. */
};

static const char *const type_names[] = {"", "file", "directory", "symlink"};
static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void write_data(void *parent, const uint8_t *data, size_t size)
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

static bool is_unread(const struct sd_program *program, uint64_t offset)
{
    return program->is_unread && program->is_unread[offset / SD_CHUNK];
}

static void write_bystander(xmlNode *parent, const struct sd_program *program,
                            const struct sd_entry *entry, bool is_inline, struct sd_arena *arena)
{
    xmlNode *node = sd_element(parent, "bystander", NULL);
    sd_attribute(node, "path", sd_quoted(arena, entry->path));
    sd_attribute(node, "type", type_names[entry->attributes.type]);
    sd_number_attribute(node, "file", entry->first_link + 1);
    sd_number_attribute(node, "mode", entry->attributes.mode);
    sd_number_attribute(node, "age", entry->attributes.mtime);
    if (sd_words_hold(&program->withheld, entry->path)) {
        sd_number_attribute(node, "withheld-bytes", entry->content.size);
        return;
    }
    if (!is_inline || (program->is_unread && entry->content.size > SD_CHUNK))
        sd_number_attribute(node, "bytes", entry->content.size);
    if (is_inline)
        sd_visit_kept_chunks(program, entry, write_data, node);
}

static void write_prints(xmlNode *root, const struct sd_program *program)
{
    uint64_t done = 0;
    SD_EACH(print, program->prints) {
        xmlNode *node = sd_element(root, "printed", NULL);
        sd_number_attribute(node, "after-calls", print->call_count);
        sd_attribute(node, "site", print->site);
        for (size_t size; done < print->size; done += size) {
            size = SD_MIN(print->size - done, (uint64_t)SD_CHUNK);
            write_data(node, (const uint8_t *)program->output + done, size);
        }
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
    sd_attribute(root, "output-cut", program->is_output_cut ? "yes" : NULL);
    if (program->is_unread)
        sd_attribute(root, "unread-mebibytes",
                     sd_ranges_write(program->is_unread, SD_CHUNK_LIMIT, arena));
    bool is_inline = !sd_needs_data_file(program);
    sd_attribute(root, "data-digest", is_inline ? NULL : sd_data_file_digest(program, arena));
    SD_EACH(pattern, program->ignored)
        sd_attribute(sd_element(root, "ignored", NULL), "glob", sd_quoted(arena, *pattern));
    SD_EACH(recorded, program->calls) {
        xmlNode *node = sd_element(root, "recorded", NULL);
        sd_attribute(node, "call", sd_call_string(arena, &recorded->call));
        sd_attribute(node, "source", recorded->source);
        sd_attribute(node, "site", recorded->site);
        sd_attribute(node, "continues", recorded->continues ? "yes" : NULL);
        sd_attribute(node, "withheld", recorded->is_withheld ? "yes" : NULL);
        if (is_inline && recorded->call.data && !recorded->is_withheld)
            write_data(node, recorded->call.data, recorded->call.length);
    }
    SD_EACH(entry, program->bystanders) {
        if (program->check)
            write_bystander(root, program, entry, is_inline, arena);
    }
    write_prints(root, program);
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
    struct sd_text output;
    uint64_t withheld_bytes;
    const uint8_t *stand_in;
    struct sd_data_file file; /* Zeroed if the data is in the trace itself. */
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

static const char *read_site(const struct sd_xml *xml, const xmlNode *node)
{
    const char *site = sd_xml_string(xml, node, "site");
    return site ? sd_printable(xml->arena, site) : NULL;
}

static enum sd_status read_call(const struct sd_xml *xml, const xmlNode *node,
                                struct scratch *scratch, struct sd_program *program,
                                struct sd_error *err)
{
    struct sd_call call;
    SD_TRY(sd_split_words(sd_xml_string(xml, node, "call"), xml->arena, &scratch->words, err));
    if (scratch->words.count == 0)
        return sd_fail(err, SD_EINPUT, "the call is empty");
    SD_TRY(sd_recorded_parse(&scratch->words, &call, err));
    read_data(node, &scratch->data);
    bool is_withheld = call.op == SD_WRITE && sd_xml_has(node, "withheld", "yes");
    bool is_inline = call.op == SD_WRITE && !is_withheld && !scratch->file.next;
    if (!is_recorded[call.op] || scratch->data.count != (is_inline ? call.length : 0))
        return sd_fail(err, SD_EINPUT,
                       "this is no recorded call, or its data has the wrong length");
    if (is_withheld) {
        SD_TRY(count_withheld(scratch, call.length, err));
        if (scratch->withheld_bytes > OWN_STAND_IN_BYTES && !scratch->stand_in)
            scratch->stand_in = sd_stand_in(0, SD_CHUNK, xml->arena);
        call.data = scratch->stand_in && call.length <= SD_CHUNK
                        ? scratch->stand_in
                        : sd_stand_in(program->calls.count, call.length, xml->arena);
    } else if (call.op == SD_WRITE && !is_inline) {
        SD_TRY(sd_data_file_take(&scratch->file, call.length, &call.data, err));
    } else {
        call.data = is_inline ? SD_KEEP(xml->arena, scratch->data) : NULL;
    }
    const char *source = sd_xml_string(xml, node, "source");
    sd_program_add(program, call, source ? sd_printable(xml->arena, source) : "");
    SD_LAST(program->calls).continues = sd_xml_has(node, "continues", "yes");
    SD_LAST(program->calls).site = read_site(xml, node);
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

/* The contents hold only the chunks that were read. This moves them to their places. */
static enum sd_status spread(const struct sd_program *program, struct sd_content *content,
                             uint64_t size, struct sd_arena *arena, struct sd_error *err)
{
    struct sd_page *pages = SD_NEW(arena, struct sd_page, sd_page_count(size));
    uint64_t used = 0;
    for (uint64_t offset = 0; offset < size; offset += SD_PAGE) {
        if (is_unread(program, offset))
            continue;
        if (used < content->size)
            pages[offset / SD_PAGE] = content->pages[used / SD_PAGE];
        used += SD_MIN(size - offset, (uint64_t)SD_PAGE);
    }
    if (used != content->size)
        return sd_fail(err, SD_EINPUT, "the file's data has the wrong length");
    *content = (struct sd_content){.size = size, .pages = pages};
    return SD_OK;
}

static enum sd_status take_contents(const struct sd_program *program, struct sd_data_file *file,
                                    struct sd_content *content, uint64_t size,
                                    struct sd_arena *arena, struct sd_error *err)
{
    struct sd_page *pages = SD_NEW(arena, struct sd_page, sd_page_count(size));
    for (uint64_t offset = 0; offset < size; offset += SD_PAGE) {
        if (!is_unread(program, offset))
            SD_TRY(sd_data_file_take(file, SD_MIN(size - offset, (uint64_t)SD_PAGE),
                                     &pages[offset / SD_PAGE].bytes, err));
    }
    *content = (struct sd_content){.size = size, .pages = pages};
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
    uint64_t size = sd_xml_number(node, "bytes");
    SD_TRY(count_withheld(scratch, size, err));
    if (scratch->file.next)
        SD_TRY(take_contents(program, &scratch->file, &entry->content, size, xml->arena, err));
    else if (size > 0)
        SD_TRY(spread(program, &entry->content, size, xml->arena, err));
    uint64_t withheld = sd_xml_number(node, "withheld-bytes");
    if (withheld == 0)
        return SD_OK;
    SD_TRY(count_withheld(scratch, withheld, err));
    entry->content = sd_content_resize(xml->arena, (struct sd_content){0}, withheld);
    program->withheld.items[program->withheld.count++] = entry->path;
    return SD_OK;
}

static enum sd_status read_print(const struct sd_xml *xml, const xmlNode *node,
                                 struct scratch *scratch, struct sd_program *program,
                                 struct sd_error *err)
{
    uint64_t call_count = sd_xml_number(node, "after-calls");
    size_t earliest =
        program->prints.count > 0 ? SD_LAST(program->prints).call_count : program->setup_count;
    if (call_count < earliest || call_count > program->calls.count)
        return sd_fail(err, SD_EINPUT, "after-calls must lie between %zu and %zu", earliest,
                       program->calls.count);
    read_data(node, &scratch->data);
    sd_text_bytes(&scratch->output, sd_text_string(&scratch->data), scratch->data.count);
    program->prints.items[program->prints.count++] = (struct sd_print){
        .call_count = call_count, .size = scratch->output.count, .site = read_site(xml, node)};
    return SD_OK;
}

static enum sd_status read_child(const struct sd_xml *xml, const xmlNode *node,
                                 struct scratch *scratch, struct sd_program *program,
                                 struct sd_error *err)
{
    if (sd_xml_is(node, "recorded"))
        return read_call(xml, node, scratch, program, err);
    if (sd_xml_is(node, "printed"))
        return read_print(xml, node, scratch, program, err);
    if (sd_xml_is(node, "ignored"))
        return read_word(xml, node, "glob", scratch,
                         &program->ignored.items[program->ignored.count++], err);
    return read_bystander(xml, node, scratch, program, err);
}

static enum sd_status read_check(const struct sd_xml *xml, const xmlNode *root,
                                 struct scratch *scratch, struct sd_program *program,
                                 struct sd_error *err)
{
    if (sd_xml_string(xml, root, "check"))
        SD_TRY(read_word(xml, root, "check", scratch, &program->check, err));
    if (sd_xml_string(xml, root, "folder"))
        SD_TRY(read_path(xml, root, "folder", scratch, &program->folder, err));
    const char *unread = sd_xml_string(xml, root, "unread-mebibytes");
    bool *flags = unread ? SD_NEW(xml->arena, bool, SD_CHUNK_LIMIT) : NULL;
    program->is_unread = flags;
    if (unread && !sd_ranges_read(unread, flags, SD_CHUNK_LIMIT))
        return sd_fail(err, SD_EINPUT, "unread-mebibytes is a list such as 1-3,7");
    return SD_OK;
}

enum sd_status sd_program_read(const struct sd_stored_recording *stored,
                               struct sd_settings *settings, struct sd_error *err)
{
    const struct sd_xml *xml = stored->xml;
    const xmlNode *root = stored->element;
    struct sd_program *program = SD_NEW(xml->arena, struct sd_program, 1);
    size_t count = xmlChildElementCount((xmlNode *)root);
    settings->recording = program;
    *program = (struct sd_program){
        .command = sd_printable(xml->arena, sd_xml_string(xml, root, "command")),
        .setup_count = sd_xml_number(root, "setup-calls"),
        .bystanders.items = SD_NEW(xml->arena, struct sd_entry, count),
        .withheld.items = SD_NEW(xml->arena, const char *, count),
        .prints.items = SD_NEW(xml->arena, struct sd_print, count),
        .ignored.items = SD_NEW(xml->arena, const char *, count),
        .is_output_cut = sd_xml_has(root, "output-cut", "yes"),
        .is_private = sd_xml_has(root, "private", "yes"),
        .threshold = sd_xml_number(root, "threshold"),
        .durable = sd_xml_has(root, "durable", "yes"),
        .amplifies = sd_xml_has(root, "amplify", "yes")};
    struct scratch scratch = {0};
    enum sd_status status =
        sd_xml_locate(xml, root, read_check(xml, root, &scratch, program, err), err);
    const char *digest = sd_xml_string(xml, root, "data-digest");
    if (status == SD_OK && digest)
        status = sd_data_file_read(sd_data_file_path(xml->file, xml->arena), digest, xml->arena,
                                   &scratch.file, err);
    for (xmlNode *node = xmlFirstElementChild((xmlNode *)root); node && status == SD_OK;
         node = xmlNextElementSibling(node))
        status = sd_xml_locate(xml, node, read_child(xml, node, &scratch, program, err), err);
    if (status == SD_OK && program->setup_count > program->calls.count)
        status = sd_xml_locate(
            xml, root, sd_fail(err, SD_EINPUT, "setup-calls exceeds the number of calls"), err);
    struct sd_recorded *calls = program->calls.items;
    program->calls.items = SD_KEEP(xml->arena, program->calls);
    if (status == SD_OK)
        sd_view_finish(&program->bystanders);
    sd_words_sort(&program->withheld);
    program->output = SD_KEEP(xml->arena, scratch.output);
    free(calls);
    free(scratch.output.items);
    free(scratch.words.items);
    free(scratch.data.items);
    return status;
}
