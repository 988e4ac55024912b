#include "traces/trace.h"

#include "models/devices/pending.h"
#include "models/formats/markup.h"
#include "models/formats/workload.h"
#include "models/formats/xml.h"
#include "traces/rows.h"
#include "traces/trace_map.h"

#include <assert.h>
#include <string.h>

enum {
    TRACE_LIMIT = 2047 << 20 /* libxml2 counts bytes in an int. */
};

extern const char sd_trace_schema[];

/* An edited trace may hold anything, and its words end up on a terminal. */
static const char *shown(const struct sd_xml *xml, const xmlNode *node, const char *attribute)
{
    const char *text = sd_xml_string(xml, node, attribute);
    return text ? sd_printable(xml->arena, text) : "";
}

static const char *shown_text(const struct sd_xml *xml, const xmlNode *node)
{
    return node ? sd_printable(xml->arena, sd_xml_text(xml, node)) : NULL;
}

static enum sd_status read_choice(const struct sd_xml *xml, const xmlNode *node,
                                  const char *attribute, const char *const *names, size_t count,
                                  size_t *index, struct sd_error *err)
{
    const char *word = sd_xml_string(xml, node, attribute);
    *index = 0;
    return word ? sd_xml_locate(xml, node, sd_match_word(word, attribute, names, count, index, err),
                                err)
                : SD_OK;
}

static enum sd_status read_contract(const struct sd_xml *xml, const xmlNode *node,
                                    struct sd_contract *contract, struct sd_error *err)
{
    *contract =
        (struct sd_contract){.name = shown(xml, node, "name"),
                             .is_unordered = sd_xml_has(node, "unordered", "yes"),
                             .keeps_names = sd_xml_has(node, "keeps-names", "yes"),
                             .is_repaired = sd_xml_has(node, "repaired", "yes"),
                             .keeps = sd_keeping_of(sd_xml_string(xml, node, "keeps")),
                             .commits_on_close = sd_xml_has(node, "commits-on-close", "yes"),
                             .compare_modes = sd_xml_has(node, "modes", "yes"),
                             .compare_times = sd_xml_has(node, "times", "yes")};
    SD_TRY(sd_contract_set(shown(xml, node, "tears"), true, contract->tears, err));
    SD_TRY(sd_contract_set(shown(xml, node, "deferred"), true, contract->deferred, err));
    return sd_contract_check(contract, err);
}

static enum sd_status read_settings(const struct sd_xml *xml, const xmlNode *node,
                                    const struct sd_profile *profile, struct sd_settings *settings,
                                    struct sd_error *err)
{
    const struct sd_model *model;
    size_t tear;
    SD_TRY(read_choice(xml, node, "tear", sd_tear_names, SD_TEAR_COUNT, &tear, err));
    size_t strategy;
    SD_TRY(sd_xml_locate(xml, node, sd_model_find(shown(xml, node, "model"), &model, err), err));
    SD_TRY(
        read_choice(xml, node, "strategy", sd_strategy_names, SD_STRATEGY_COUNT, &strategy, err));
    *settings = (struct sd_settings){.profile = profile,
                                     .is_stored = true,
                                     .port_name = shown(xml, node, "port"),
                                     .model = model->name,
                                     .model_description = sd_xml_string(xml, node, "description")
                                                              ? shown(xml, node, "description")
                                                              : model->description,
                                     .device = model,
                                     .terms = model->terms,
                                     .place_size = sd_xml_number(node, "unit-size"),
                                     .strategy = (enum sd_strategy)strategy,
                                     .cap = sd_xml_number(node, "cap"),
                                     .budget = sd_xml_number(node, "budget"),
                                     .crashes = sd_xml_number(node, "crashes"),
                                     .preemptions = sd_xml_number(node, "preemptions"),
                                     .tear = (enum sd_tear)tear,
                                     .split_cas16 = sd_xml_has(node, "atomic-cas16", "no")};
    SD_TRY(sd_xml_word(xml, sd_xml_child(node, "target"), &settings->target, err));
    if (sd_xml_child(node, "path"))
        SD_TRY(sd_xml_word(xml, sd_xml_child(node, "path"), &settings->path, err));
    if (profile->symbol_element)
        SD_TRY(
            sd_xml_word(xml, sd_xml_child(node, profile->symbol_element), &settings->symbol, err));
    SD_TRY(sd_xml_words(xml, node, "option", &settings->options, err));
    SD_TRY(sd_xml_words(xml, node, "bug", &settings->bugs, err));
    if (sd_xml_child(node, "start"))
        SD_TRY(sd_xml_word(xml, sd_xml_child(node, "start"), &settings->start, err));
    settings->start_digest = sd_xml_string(xml, node, "image");
    settings->runs_fsck = sd_xml_has(node, "fsck", "yes");
    settings->has_checksum_choices = sd_xml_has(node, "checksum-choices", "yes");
    if (sd_xml_child(node, "checksums"))
        SD_TRY(sd_xml_word(xml, sd_xml_child(node, "checksums"), &settings->checksums, err));
    const xmlNode *contract = sd_xml_child(node, "contract");
    return sd_xml_locate(xml, contract, read_contract(xml, contract, &settings->contract, err),
                         err);
}

static const struct sd_profile *find_profile(const xmlNode *root,
                                             const struct sd_profile *const *profiles)
{
    const struct sd_profile *found = NULL;
    for (; *profiles; profiles++) {
        const char *recording = (*profiles)->element;
        const char *symbol = (*profiles)->symbol_element;
        if (recording && sd_xml_child(root, recording))
            return *profiles;
        if (symbol && sd_xml_child(sd_xml_child(root, "setup"), symbol))
            found = *profiles;
        if (!recording && !symbol && !found)
            found = *profiles;
    }
    assert(found);
    return found;
}

static enum sd_status read_recording(const struct sd_xml *xml, struct sd_settings *settings,
                                     struct sd_error *err)
{
    const struct sd_profile *profile = settings->profile;
    if (!profile->format)
        return SD_OK;
    struct sd_stored_recording stored = {.xml = xml,
                                         .element = sd_xml_child(xml->root, profile->element),
                                         .attachment = sd_trace_pool(xml->file, xml->arena)};
    return profile->format->read(&stored, settings, err);
}

static enum sd_status read_call(const struct sd_xml *xml, const xmlNode *node,
                                const struct sd_settings *settings, struct sd_workload *workload,
                                struct sd_error *err)
{
    uint64_t origin = sd_xml_number(node, "recorded");
    if (!origin)
        return sd_xml_locate(
            xml, node, sd_workload_add_stored(sd_xml_text(xml, node), xml->arena, workload, err),
            err);
    const struct sd_recording_format *format = settings->profile->format;
    const struct sd_call *call =
        format && format->find_call ? format->find_call(settings, origin) : NULL;
    if (!call)
        return sd_xml_locate(xml, node,
                             sd_fail(err, SD_EINPUT, "the trace has no such recorded call"), err);
    sd_workload_add(workload, *call);
    return SD_OK;
}

static enum sd_status read_workload(const struct sd_xml *xml, const xmlNode *parent,
                                    const struct sd_settings *settings, struct sd_workload *kept,
                                    struct sd_error *err)
{
    struct sd_workload workload = {.setup_count = sd_xml_number(parent, "setup-calls")};
    enum sd_status status = SD_OK;
    for (xmlNode *node = sd_xml_child(parent, "call"); node && status == SD_OK;
         node = sd_xml_next(node))
        status = read_call(xml, node, settings, &workload, err);
    if (status == SD_OK && workload.setup_count > workload.calls.count)
        status = sd_xml_locate(
            xml, parent, sd_fail(err, SD_EINPUT, "setup-calls exceeds the number of calls"), err);
    *kept = sd_workload_keep(&workload, xml->arena);
    free(workload.calls.items);
    return status;
}

static const char *shown_if_present(const struct sd_xml *xml, const xmlNode *node, const char *name)
{
    const char *text = shown(xml, node, name);
    return *text ? text : NULL;
}

static struct sd_location read_location(const struct sd_xml *xml, const xmlNode *node)
{
    return (struct sd_location){.name = shown(xml, node, "name"),
                                .path = shown(xml, node, "path"),
                                .line = sd_xml_number(node, "line"),
                                .code = shown(xml, node, "code"),
                                .function = shown_if_present(xml, node, "function")};
}

static struct sd_location *read_locations(const struct sd_xml *xml, const char *name, size_t *count)
{
    struct sd_location *items =
        SD_NEW(xml->arena, struct sd_location, sd_xml_count(xml->root, name));
    for (const xmlNode *node = sd_xml_child(xml->root, name); node; node = sd_xml_next(node))
        items[(*count)++] = read_location(xml, node);
    return items;
}

/* Older traces tell every device's events in these words, and mark an erase. */
static enum sd_status read_event_kind(const struct sd_xml *xml, const xmlNode *node,
                                      const struct sd_terms *terms,
                                      const struct sd_event_kind **kind, struct sd_error *err)
{
    static const struct sd_event_kind older[] = {{.name = "store", .role = SD_ROLE_STORE},
                                                 {.name = "clflush", .role = SD_ROLE_FLUSH},
                                                 {.name = "fence", .role = SD_ROLE_FENCE}};
    const char *name = sd_xml_has(node, "erases", "yes") ? "erase" : shown(xml, node, "kind");
    *kind = sd_event_named(terms, name);
    for (size_t i = 0; i < SD_COUNT(older) && !*kind; i++) {
        if (strcmp(name, older[i].name) == 0)
            *kind = sd_event_in_role(terms, older[i].role);
    }
    if (*kind)
        return SD_OK;
    return sd_xml_locate(
        xml, node, sd_fail(err, SD_EINPUT, "unknown kind '%.80s' of event on this device", name),
        err);
}

static enum sd_status read_event(const struct sd_xml *xml, const xmlNode *node,
                                 const struct sd_terms *terms, struct sd_shown_event *shown_event,
                                 struct sd_error *err)
{
    const struct sd_event_kind *kind;
    size_t fate;
    SD_TRY(read_event_kind(xml, node, terms, &kind, err));
    SD_TRY(read_choice(xml, node, "fate", sd_fate_names, SD_FATE_COUNT, &fate, err));
    *shown_event =
        (struct sd_shown_event){.number = sd_xml_number(node, "number"),
                                .kind = kind,
                                .offset = sd_xml_number(node, "offset"),
                                .size = sd_xml_number(node, "size"),
                                .source = read_location(xml, sd_xml_child(node, "source")),
                                .caller = shown(xml, node, "caller"),
                                .writer = shown_if_present(xml, node, "writer"),
                                .label = shown(xml, node, "label"),
                                .change = shown(xml, node, "change"),
                                .durable_at = sd_xml_number(node, "durable-at"),
                                .fate = (enum sd_fate)fate,
                                .culprit = sd_xml_has(node, "culprit", "yes"),
                                .note = shown(xml, node, "note")};
    sd_shown_changes_read(xml, node, shown_event);
    return SD_OK;
}

static enum sd_status read_folded(const struct sd_xml *xml, const xmlNode *parent,
                                  const struct sd_terms *terms, struct sd_segment *segment,
                                  struct sd_error *err)
{
    segment->folded.items =
        SD_NEW(xml->arena, struct sd_shown_event, sd_xml_count(parent, "event"));
    segment->folded.count = 0;
    for (xmlNode *node = sd_xml_child(parent, "event"); node; node = sd_xml_next(node))
        SD_TRY(read_event(xml, node, terms, &segment->folded.items[segment->folded.count++], err));
    return SD_OK;
}

static enum sd_status read_segment(const struct sd_xml *xml, xmlNode *node,
                                   const struct sd_terms *terms, struct sd_segment *segment,
                                   struct sd_error *err)
{
    *segment = (struct sd_segment){
        .title = shown(xml, node, "title"),
        .status = shown(xml, node, "status"),
        .first = sd_xml_number(node, "first"),
        .stores = sd_xml_number(node, "stores"),
        .flushes = sd_xml_number(node, "flushes"),
        .fences = sd_xml_number(node, "fences"),
        .lost = sd_xml_number(node, "lost"),
        .crash = shown(xml, node, "crash"),
        .items = SD_NEW(xml->arena, struct sd_shown_event, xmlChildElementCount(node))};
    for (node = xmlFirstElementChild(node); node; node = xmlNextElementSibling(node)) {
        if (sd_xml_is(node, "folded")) {
            SD_TRY(read_folded(xml, node, terms, segment, err));
            continue;
        }
        if (sd_xml_is(node, "map")) {
            SD_TRY(sd_device_map_read(xml, node, &segment->map, err));
            continue;
        }
        struct sd_shown_event *shown_event = &segment->items[segment->count++];
        if (sd_xml_is(node, "output"))
            shown_event->output = shown_text(xml, node);
        else
            SD_TRY(read_event(xml, node, terms, shown_event, err));
    }
    return SD_OK;
}

static enum sd_status read_lanes(const struct sd_xml *xml, struct sd_finding *finding,
                                 struct sd_error *err)
{
    finding->lanes.items = SD_NEW(xml->arena, const char *, sd_xml_count(xml->root, "lane"));
    finding->lane_rows.items =
        SD_NEW(xml->arena, struct sd_lane_row, sd_xml_count(xml->root, "step"));
    for (const xmlNode *node = sd_xml_child(xml->root, "lane"); node; node = sd_xml_next(node))
        finding->lanes.items[finding->lanes.count++] = shown_text(xml, node);
    for (const xmlNode *node = sd_xml_child(xml->root, "step"); node; node = sd_xml_next(node)) {
        struct sd_lane_row row = {.lane = sd_xml_number(node, "lane"),
                                  .text = shown(xml, node, "text"),
                                  .source = read_location(xml, sd_xml_child(node, "source")),
                                  .stack = shown(xml, node, "stack"),
                                  .locks = shown(xml, node, "locks"),
                                  .after = sd_xml_number(node, "after"),
                                  .is_call = sd_xml_has(node, "call", "yes"),
                                  .is_culprit = sd_xml_has(node, "culprit", "yes")};
        if (row.lane >= finding->lanes.count || row.after > finding->lane_rows.count)
            return sd_xml_locate(
                xml, node,
                sd_fail(err, SD_EINPUT, "a step names a lane or an earlier step that is not there"),
                err);
        finding->lane_rows.items[finding->lane_rows.count++] = row;
    }
    return SD_OK;
}

static enum sd_status read_recovery(const struct sd_xml *xml, const xmlNode *parent,
                                    struct sd_shown_recovery *lane, struct sd_error *err)
{
    *lane = (struct sd_shown_recovery){
        .title = shown(xml, parent, "title"),
        .other = shown(xml, parent, "other"),
        .other_passes = sd_xml_has(parent, "other-passes", "yes"),
        .items = SD_NEW(xml->arena, struct sd_recovery_row, sd_xml_count(parent, "action"))};
    for (const xmlNode *node = sd_xml_child(parent, "action"); node; node = sd_xml_next(node)) {
        size_t action;
        size_t fate;
        SD_TRY(read_choice(xml, node, "kind", sd_recovery_action_names, SD_RECOVERY_ACTION_COUNT,
                           &action, err));
        SD_TRY(read_choice(xml, node, "fate", sd_fate_names, SD_FATE_COUNT, &fate, err));
        lane->items[lane->count++] =
            (struct sd_recovery_row){.action = (enum sd_recovery_action)action,
                                     .phase = shown(xml, node, "phase"),
                                     .source = read_location(xml, sd_xml_child(node, "source")),
                                     .callers = shown(xml, node, "callers"),
                                     .text = shown(xml, node, "text"),
                                     .other = shown(xml, node, "other"),
                                     .offset = sd_xml_number(node, "offset"),
                                     .size = sd_xml_number(node, "size"),
                                     .event = sd_xml_number(node, "event"),
                                     .fate = (enum sd_fate)fate,
                                     .is_parting = sd_xml_has(node, "parts", "yes")};
    }
    return SD_OK;
}

static enum sd_status read_cause(const struct sd_xml *xml, struct sd_finding *finding,
                                 struct sd_error *err)
{
    size_t kind;
    SD_TRY(
        read_choice(xml, xml->root, "cause", sd_cause_kind_names, SD_CAUSE_KIND_COUNT, &kind, err));
    finding->cause_kind = (enum sd_cause_kind)kind;
    finding->recoveries.items =
        SD_NEW(xml->arena, struct sd_shown_recovery, sd_xml_count(xml->root, "recovery"));
    for (const xmlNode *node = sd_xml_child(xml->root, "recovery"); node; node = sd_xml_next(node))
        SD_TRY(
            read_recovery(xml, node, &finding->recoveries.items[finding->recoveries.count++], err));
    return SD_OK;
}

static struct sd_shown_tree read_tree(const struct sd_xml *xml, const xmlNode *parent)
{
    struct sd_shown_tree tree = {
        .title = shown(xml, parent, "title"),
        .difference = shown(xml, parent, "difference"),
        .items = SD_NEW(xml->arena, struct sd_shown_entry, sd_xml_count(parent, "entry"))};
    for (const xmlNode *node = sd_xml_child(parent, "entry"); node; node = sd_xml_next(node))
        tree.items[tree.count++] =
            (struct sd_shown_entry){.path = shown(xml, node, "path"),
                                    .detail = shown(xml, node, "detail"),
                                    .differs = sd_xml_has(node, "differs", "yes")};
    tree.bytes.items = SD_NEW(xml->arena, struct sd_shown_bytes, sd_xml_count(parent, "bytes"));
    for (const xmlNode *node = sd_xml_child(parent, "bytes"); node; node = sd_xml_next(node))
        tree.bytes.items[tree.bytes.count++] =
            (struct sd_shown_bytes){.path = shown(xml, node, "path"),
                                    .offset = sd_xml_number(node, "offset"),
                                    .differing = sd_xml_number(node, "differing"),
                                    .allowed = shown(xml, node, "allowed"),
                                    .found = shown(xml, node, "found")};
    return tree;
}

static enum sd_status read_symptoms(const struct sd_xml *xml, struct sd_finding *finding,
                                    struct sd_error *err)
{
    finding->symptoms.items =
        SD_NEW(xml->arena, struct sd_shown_symptom, sd_xml_count(xml->root, "symptom"));
    for (const xmlNode *node = sd_xml_child(xml->root, "symptom"); node; node = sd_xml_next(node)) {
        size_t kind;
        SD_TRY(read_choice(xml, node, "kind", sd_kind_names, SD_KIND_COUNT, &kind, err));
        struct sd_words calls = {0};
        for (char *rest = sd_xml_string(xml, node, "calls"); rest;)
            SD_PUSH(calls, sd_printable(xml->arena, strsep(&rest, " ")));
        finding->symptoms.items[finding->symptoms.count++] = (struct sd_shown_symptom){
            .kind = (enum sd_kind)kind,
            .summary = shown(xml, node, "summary"),
            .calls = {.items = SD_KEEP(xml->arena, calls), .count = calls.count}};
        free(calls.items);
    }
    return SD_OK;
}

static enum sd_status read_finding(const struct sd_xml *xml,
                                   const struct sd_profile *const *profiles,
                                   struct sd_finding *finding, struct sd_error *err)
{
    const xmlNode *root = xml->root;
    const xmlNode *mutant = sd_xml_child(root, "mutant");
    struct sd_settings *settings = SD_NEW(xml->arena, struct sd_settings, 1);
    size_t kind;
    SD_TRY(read_choice(xml, root, "kind", sd_kind_names, SD_KIND_COUNT, &kind, err));
    /* Some traces name the wider kind. */
    if (kind == sd_wider_kind(SD_STALE_DATA) &&
        strstr(shown_text(xml, sd_xml_child(root, "problem")), " exposes a stale byte, "))
        kind = SD_STALE_DATA;
    *finding = (struct sd_finding){.settings = settings,
                                   .kind = (enum sd_kind)kind,
                                   .call = shown(xml, root, "call"),
                                   .summary = shown_text(xml, sd_xml_child(root, "summary")),
                                   .problem = shown_text(xml, sd_xml_child(root, "problem")),
                                   .key = sd_xml_number(root, "key"),
                                   .count = sd_xml_number(root, "count"),
                                   .recovered = read_tree(xml, sd_xml_child(root, "recovered")),
                                   .note = shown_text(xml, sd_xml_child(root, "note")),
                                   .suggestion = shown_text(xml, sd_xml_child(root, "suggestion")),
                                   .dropped = sd_xml_string(xml, mutant, "dropped"),
                                   .dropped_at = read_location(xml, sd_xml_child(mutant, "source")),
                                   .trace = sd_arena_string(xml->arena, xml->file)};
    SD_TRY(read_settings(xml, sd_xml_child(root, "setup"), find_profile(root, profiles), settings,
                         err));
    SD_TRY(read_recording(xml, settings, err));
    SD_TRY(read_workload(xml, sd_xml_child(root, "workload"), settings, &finding->workload, err));
    finding->sources.items = read_locations(xml, "source", &finding->sources.count);
    finding->stack.items = read_locations(xml, "frame", &finding->stack.count);
    SD_TRY(read_lanes(xml, finding, err));
    SD_TRY(read_cause(xml, finding, err));
    finding->segments.items = SD_NEW(xml->arena, struct sd_segment, sd_xml_count(root, "section"));
    for (xmlNode *node = sd_xml_child(root, "section"); node; node = sd_xml_next(node))
        SD_TRY(read_segment(xml, node, finding->settings->terms,
                            &finding->segments.items[finding->segments.count++], err));
    finding->allowed.items =
        SD_NEW(xml->arena, struct sd_shown_tree, sd_xml_count(root, "allowed"));
    for (xmlNode *node = sd_xml_child(root, "allowed"); node; node = sd_xml_next(node))
        finding->allowed.items[finding->allowed.count++] = read_tree(xml, node);
    return read_symptoms(xml, finding, err);
}

enum sd_status sd_trace_read(const char *file, const struct sd_profile *const *profiles,
                             struct sd_arena *arena, struct sd_finding *finding,
                             struct sd_error *err)
{
    struct sd_xml xml;
    enum sd_status status = sd_xml_open(&xml, file, sd_trace_schema, TRACE_LIMIT, arena, err);
    if (status == SD_OK)
        status = read_finding(&xml, profiles, finding, err);
    sd_xml_close(&xml);
    return status;
}
