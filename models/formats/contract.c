#include "models/formats/contract.h"

#include "base/typed.h"
#include "models/formats/xml.h"
#include "models/reference/calls/row.h"

#include <string.h>
#include <strings.h>

extern const char sd_contract_schema[];

enum sd_status sd_contract_set(const char *calls, bool value, bool flags[SD_OP_COUNT],
                               struct sd_error *err)
{
    struct sd_arena arena = {0};
    struct sd_words words = {0};
    char *list = sd_arena_string(&arena, calls);
    for (char *mark = list; (mark = strpbrk(mark, ",;"));)
        *mark = ' ';
    enum sd_status status = sd_typed_list(list, &arena, &words, err);
    for (size_t i = 0; i < words.count && status == SD_OK; i++) {
        enum sd_op op = SD_OP_COUNT;
        if (strcasecmp(words.items[i], "all") == 0) {
            memset(flags, value, SD_OP_COUNT);
            for (op = 0; op < SD_OP_COUNT; op++) {
                if (op == SD_WRITEBACK || sd_op_is(op, SD_ON_KEYS))
                    flags[op] = false; /* It changes no tree. */
            }
        } else if ((status = sd_op_find(words.items[i], &op, err)) == SD_OK) {
            flags[op == SD_CREAT ? SD_OPEN : op] = value;
        }
    }
    free(words.items);
    sd_arena_free(&arena);
    return status;
}

static const char *const keeping_names[] = {
    [SD_KEEPS_CLOSED_FILES] = "closed-files", [SD_KEEPS_NOTHING] = "nothing"};

const char *sd_keeping_name(enum sd_keeping keeps)
{
    return keeping_names[keeps];
}

enum sd_keeping sd_keeping_of(const char *name)
{
    for (enum sd_keeping keeps = SD_KEEPS_CLOSED_FILES; name && keeps <= SD_KEEPS_NOTHING;
         keeps++) {
        if (strcasecmp(name, keeping_names[keeps]) == 0)
            return keeps;
    }
    return SD_KEEPS_ALL;
}

bool sd_contract_defers(const struct sd_contract *contract)
{
    return contract->is_unordered || contract->commits_on_close ||
           memchr(contract->deferred, true, sizeof contract->deferred);
}

enum sd_status sd_contract_check(const struct sd_contract *contract, struct sd_error *err)
{
    if (contract->is_unordered &&
        (contract->commits_on_close || contract->compare_modes || contract->compare_times))
        return sd_fail(
            err, SD_EINPUT,
            "with order=\"none\", a contract can neither commit on close nor compare modes or times");
    if (!contract->is_unordered && (contract->keeps_names || contract->is_repaired))
        return sd_fail(err, SD_EINPUT, "keeps-names and repaired need order=\"none\"");
    if (contract->keeps_names && contract->is_repaired)
        return sd_fail(err, SD_EINPUT, "a contract cannot have both keeps-names and repaired");
    if (sd_contract_is_weak(contract) &&
        (sd_contract_defers(contract) || memchr(contract->tears, true, sizeof contract->tears) ||
         contract->compare_modes || contract->compare_times))
        return sd_fail(
            err, SD_EINPUT,
            "with keeps=\"%s\", a contract can neither defer, tear nor compare modes or times",
            sd_keeping_name(contract->keeps));
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        if (contract->tears[op] && !sd_op_is(op, SD_EDITS_DATA))
            return sd_fail(
                err, SD_EINPUT,
                "%s cannot be atomic=\"no\"; only write, truncate and fallocate can tear",
                sd_op_name(op));
    }
    return SD_OK;
}

static enum sd_status read_rule(const struct sd_xml *xml, const xmlNode *rule,
                                struct sd_contract *contract, struct sd_error *err)
{
    const char *calls = sd_xml_string(xml, rule, "calls");
    bool named[SD_OP_COUNT] = {0};
    SD_TRY(sd_contract_set(calls, true, named, err));
    bool names_data_edits = true; /* All of them, and nothing else. */
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        const struct sd_op_row *general = sd_op_rows[op]->variant_of;
        named[op] = named[op] || (general && named[sd_op_of(general)]);
        names_data_edits = names_data_edits && named[op] == sd_op_is(op, SD_EDITS_DATA);
    }
    if (sd_xml_has(rule, "visible", "close")) {
        if (!names_data_edits)
            return sd_fail(
                err, SD_EINPUT,
                "visible=\"close\" is for calls=\"write truncate fallocate\", which commit together");
        contract->commits_on_close = true;
    }
    if (contract->is_unordered)
        return sd_fail(
            err, SD_EINPUT,
            "with order=\"none\" every call is durable only once synced, so rules do not apply");
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        if (!named[op])
            continue;
        if (sd_xml_string(xml, rule, "atomic"))
            contract->tears[op] = sd_xml_has(rule, "atomic", "no");
        if (sd_xml_string(xml, rule, "durable"))
            contract->deferred[op] = sd_xml_has(rule, "durable", "sync");
    }
    return sd_contract_check(contract, err);
}

static enum sd_status read_contract(const struct sd_xml *xml, struct sd_contract *contract,
                                    struct sd_error *err)
{
    *contract = (struct sd_contract){
        .name = sd_printable(xml->arena, sd_xml_string(xml, xml->root, "name")),
        .is_unordered = sd_xml_has(xml->root, "order", "none"),
        .keeps_names = sd_xml_has(xml->root, "keeps-names", "yes"),
        .is_repaired = sd_xml_has(xml->root, "repaired", "yes"),
        .keeps = sd_keeping_of(sd_xml_string(xml, xml->root, "keeps")),
        .summary = sd_xml_text(xml, sd_xml_child(xml->root, "summary"))};
    for (xmlNode *rule = sd_xml_child(xml->root, "rule"); rule; rule = sd_xml_next(rule))
        SD_TRY(sd_xml_locate(xml, rule, read_rule(xml, rule, contract, err), err));
    for (xmlNode *node = sd_xml_child(xml->root, "compare"); node; node = sd_xml_next(node)) {
        contract->compare_modes |= sd_xml_has(node, "modes", "yes");
        contract->compare_times |= sd_xml_has(node, "times", "yes");
    }
    return sd_xml_locate(xml, xml->root, sd_contract_check(contract, err), err);
}

enum sd_status sd_contract_load(const char *name, const char *folder, struct sd_arena *arena,
                                struct sd_contract *contract, struct sd_error *err)
{
    const char *path;
    SD_TRY(sd_xml_find(name, "contract", folder, arena, &path, err));
    struct sd_xml xml;
    enum sd_status status = sd_xml_open(&xml, path, sd_contract_schema, SD_XML_LIMIT, arena, err);
    if (status == SD_OK)
        status = read_contract(&xml, contract, err);
    sd_xml_close(&xml);
    return status;
}
