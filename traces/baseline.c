#include "traces/baseline.h"

#include "base/file.h"
#include "models/formats/markup.h"
#include "oracle/parts.h"
#include "traces/entry.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

extern const char sd_baseline_schema[];

enum {
    BASELINE_VERSION = 1
};

static enum sd_status check_kinds(char *list, struct sd_error *err)
{
    for (size_t kind; list;)
        SD_TRY(sd_match_word(strsep(&list, " "), "kind", sd_kind_names, SD_KIND_COUNT, &kind, err));
    return SD_OK;
}

static enum sd_status check_entry(const struct sd_xml *xml, const xmlNode *entry,
                                  struct sd_error *err)
{
    if (!sd_entry_names_rule(entry) && !xmlHasProp(entry, (const xmlChar *)"calls"))
        return sd_fail(err, SD_EINPUT, "an entry needs the attribute 'calls', or else 'rule'");
    return check_kinds(sd_xml_string(xml, entry, "kind"), err);
}

enum sd_status sd_baseline_open(struct sd_baseline *baseline, const char *file, bool may_be_missing,
                                struct sd_arena *arena, struct sd_error *err)
{
    struct sd_xml *xml = &baseline->xml;
    *xml = (struct sd_xml){.file = file, .arena = arena};
    if (access(file, F_OK) != 0)
        return may_be_missing
                   ? SD_OK
                   : sd_fail(err, SD_EINPUT,
                             "%s does not exist; add --update-baseline to create it", file);
    SD_TRY(sd_xml_open(xml, file, sd_baseline_schema, SD_XML_LIMIT, arena, err));
    for (xmlNode *entry = sd_xml_child(xml->root, "accept"); entry; entry = sd_xml_next(entry))
        SD_TRY(sd_xml_locate(xml, entry, check_entry(xml, entry, err), err));
    return SD_OK;
}

void sd_baseline_close(struct sd_baseline *baseline)
{
    sd_xml_close(&baseline->xml);
}

/* The finding that the entry fits best, among those that are not accepted yet, or NULL. */
static struct sd_finding *subject_of(const struct sd_xml *xml, const xmlNode *entry,
                                     const struct sd_report *report, enum sd_fit *best)
{
    struct sd_finding *subject = NULL;
    *best = SD_UNRELATED;
    SD_EACH(finding, report->findings) {
        enum sd_fit fit = finding->accepted ? SD_UNRELATED : sd_entry_fit(xml, entry, finding);
        if (fit > *best) {
            *best = fit;
            subject = finding;
        }
    }
    return subject;
}

static bool has_same_lines(const struct sd_finding *a, const struct sd_finding *b)
{
    size_t shared = 0;
    SD_EACH(first, a->sources) {
        SD_EACH(second, b->sources)
            shared += sd_is_same_line(first, second);
    }
    return shared == a->sources.count && shared == b->sources.count;
}

/* It follows what the note says of the cause. */
static void note_other_failure(struct sd_finding *part, const char *problem, struct sd_arena *arena)
{
    static const char lead[] = "the baseline accepts other failures of this call, but not this";
    const char *note = part->note ? part->note : "";
    if (!strstr(note, lead))
        part->note = sd_arena_format(arena, "%s%s%s: %s", note, *note ? "; " : "", lead, problem);
}

/* An entry that is not exact cannot tell lines with one text apart, so it accepts those of its best
 * fit. False if it is about no finding. */
static bool accept(const struct sd_xml *xml, const xmlNode *entry, const struct sd_report *report)
{
    enum sd_fit fit;
    struct sd_finding *subject = subject_of(xml, entry, report, &fit);
    const struct sd_sign *sign = subject ? sd_entry_new_sign(xml, entry, subject) : NULL;
    if (sign)
        note_other_failure(subject, sign->problem, xml->arena);
    if (fit < SD_ACCEPTS)
        return subject != NULL;
    SD_EACH(finding, report->findings) {
        if (finding->accepted || !(sd_entry_is_exact(entry) || has_same_lines(finding, subject)))
            continue;
        finding->accepted = sd_entry_fit(xml, entry, finding) >= SD_ACCEPTS;
        if (finding->accepted)
            finding->reason = sd_xml_text(xml, sd_xml_child(entry, "reason"));
    }
    return true;
}

static bool lacks_flush(const struct sd_finding *finding)
{
    SD_EACH(suspect, finding->suspects) {
        if (suspect->lacks_flush)
            return true;
    }
    return false;
}

static bool begins_with_loss(const struct sd_finding *finding)
{
    return finding->suspects.count > 0 && finding->suspects.items[0].fate == SD_LOST;
}

/* No flush or fence would end it. Its culprits are those of its last crash, so it must have had no
 * other. */
static bool is_logic_bug(const struct sd_finding *finding)
{
    SD_EACH(call, finding->workload.calls) {
        if (call->op == SD_CRASH)
            return false;
    }
    return finding->settings->crashes <= 1 && !begins_with_loss(finding) && !lacks_flush(finding);
}

static bool fails_beside(const struct sd_finding *finding, const struct sd_finding *known)
{
    SD_EACH(call, known->calls) {
        if (strcmp(*call, finding->call) == 0)
            return known->kind == finding->kind && !finding->is_behind;
    }
    return false;
}

/* An entry that is not exact names one failure of a bug, which may have further ones. A helper that
 * fails to flush does so in many calls of a file system. Otherwise, a store that lacks a flush of
 * its own is another bug. So is a logic bug behind a store that is not durable in time. */
static bool may_belong_to_accepted(const struct sd_finding *finding, const struct sd_report *report)
{
    bool has_accepted = false;
    SD_EACH(known, report->findings) {
        if (!known->accepted || known->is_further)
            continue;
        if (lacks_flush(finding) &&
            (!finding->settings->profile->shares_helpers || fails_beside(finding, known)))
            return false;
        has_accepted = has_accepted ||
                       !(finding->is_behind && is_logic_bug(finding) && begins_with_loss(known));
    }
    return has_accepted;
}

static bool loses_a_store(const struct sd_finding *finding)
{
    SD_EACH(suspect, finding->suspects) {
        if (suspect->fate == SD_LOST)
            return true;
    }
    return false;
}

static bool is_prefix(const struct sd_calls *start, const struct sd_calls *whole)
{
    bool same = start->count < whole->count;
    for (size_t i = 0; same && i < start->count; i++)
        same = sd_call_compare(&start->items[i], &whole->items[i]) == 0;
    return same;
}

/* A bug that needs no lost store can show earlier in its workload, when a remount is tried. */
static bool foreshadows_accepted(const struct sd_finding *finding, const struct sd_report *report)
{
    SD_EACH(known, report->findings) {
        if (known->accepted && known->is_behind && !loses_a_store(known) &&
            finding->sources.count == 0 &&
            is_prefix(&finding->workload.calls, &known->workload.calls))
            return true;
    }
    return false;
}

static void accept_further(const struct sd_xml *xml, struct sd_report *report)
{
    size_t count = 0;
    /* Those that are not further come first. */
    SD_EACH(finding, report->findings) {
        if (finding->accepted)
            continue;
        finding->accepted = finding->is_further ? may_belong_to_accepted(finding, report)
                                                : foreshadows_accepted(finding, report);
        count += finding->accepted;
    }
    if (count > 0)
        SD_PUSH(
            report->gaps,
            sd_arena_format(
                xml->arena,
                "the baseline takes %zu further finding%s for part of an accepted bug; after --update-baseline it tells them apart",
                count, sd_plural(count)));
}

static bool is_accepted_in(const char *call, const struct sd_finding *finding,
                           const struct sd_report *report)
{
    SD_EACH(known, report->findings) {
        if (!known->accepted || !sd_parts_have_one_cure(known, finding) ||
            !sd_is_same_store(&known->clues.first, &finding->clues.first))
            continue;
        SD_EACH(listed, known->calls) {
            if (strcmp(*listed, call) == 0)
                return true;
        }
    }
    return false;
}

/* A stronger check finds new symptoms of an accepted bug. That two parts are shown as one finding
 * is not evidence enough: they must lose the same store in the same call, and have one cure. */
static void accept_new_symptoms(struct sd_report *report)
{
    SD_EACH(finding, report->findings) {
        bool is_known = finding->clues.cure.is_found;
        SD_EACH(call, finding->calls)
            is_known = is_known && is_accepted_in(*call, finding, report);
        finding->accepted = finding->accepted || is_known;
    }
}

/* An entry that is not exact may name only the first way in which its bug fails. Whether the other
 * ways are that bug's is then open, so they neither fail the run nor let it pass. */
static void stop_at_first(struct sd_report *report)
{
    size_t kept = 0;
    SD_EACH(finding, report->findings) {
        if (!finding->is_extra && !finding->accepted)
            return;
    }
    SD_EACH(finding, report->findings) {
        if (finding->accepted || finding->is_further)
            report->findings.items[kept++] = *finding;
    }
    if (kept == report->findings.count)
        return;
    report->findings.count = kept;
    report->unfinished = true;
    SD_PUSH(report->gaps,
            "the workload fails in more ways than the first; leave out --first to see them");
}

/* Whether it would have met any finding that a run of its kind has met before. */
static bool is_whole(const struct sd_report *report)
{
    return !report->unfinished && !report->fuzzing;
}

static void note_stale(const struct sd_xml *xml, const xmlNode *entry, const char *fate,
                       struct sd_report *report)
{
    const char *summary = sd_xml_text(xml, sd_xml_child(entry, "summary"));
    const char *reason = sd_xml_text(xml, sd_xml_child(entry, "reason"));
    const char *text =
        sd_arena_format(xml->arena, "%s:%ld: %s: %s%s%s", xml->file, xmlGetLineNo(entry), fate,
                        summary ? summary : sd_xml_string(xml, entry, "kind"),
                        reason ? "; its reason: " : "", reason ? reason : "");
    SD_PUSH(report->stale, sd_printable(xml->arena, text));
}

/* To accept a failure is not to accept whatever it hides. False if it hides nothing. */
static bool note_hidden_calls(struct sd_report *report, struct sd_arena *arena)
{
    if (report->cut_short == 0 || !(report->has_own_workloads || report->hidden_calls))
        return false;
    SD_PUSH(
        report->gaps,
        sd_arena_format(
            arena,
            "no other workload makes the calls that an accepted failure keeps from being checked%s%s",
            report->hidden_calls ? ": " : "", report->hidden_calls ? report->hidden_calls : ""));
    return true;
}

/* Of a part that only its needs or its sign set apart from an accepted one. */
static void note_likeness(struct sd_finding *part, const struct sd_report *report,
                          struct sd_arena *arena)
{
    SD_EACH(known, report->findings) {
        if (known->accepted && known->clues.needs.count > 0 && fails_beside(part, known))
            note_other_failure(part, part->problem, arena);
    }
}

void sd_baseline_apply(const struct sd_baseline *baseline, struct sd_report *report)
{
    const struct sd_xml *xml = &baseline->xml;
    bool accepts_further = false;
    sd_parts_split(report);
    for (xmlNode *entry = sd_xml_child(xml->root, "accept"); entry; entry = sd_xml_next(entry)) {
        bool matches = accept(xml, entry, report);
        accepts_further = accepts_further || (matches && !sd_entry_is_exact(entry));
        if (!matches && is_whole(report) && sd_entry_is_for(xml, entry, report->settings))
            note_stale(xml, entry, "no finding matches", report);
    }
    accept_new_symptoms(report);
    SD_EACH(part, report->findings) {
        if (!part->accepted && part->clues.needs.count > 0)
            note_likeness(part, report, xml->arena);
    }
    if (accepts_further) {
        accept_further(xml, report);
        stop_at_first(report);
    } else if (sd_report_accepted(report) == report->findings.count) {
        report->unfinished |= note_hidden_calls(report, xml->arena);
    }
    sd_parts_join(report, xml->arena);
}

bool sd_baseline_accepts(const struct sd_baseline *baseline, const struct sd_report *report)
{
    struct sd_arena scratch = {0};
    struct sd_baseline own = *baseline;
    struct sd_report trial = {.settings = report->settings, .unfinished = true};
    own.xml.arena = &scratch;
    SD_EACH(part, report->findings)
        SD_PUSH(trial.findings, *part);
    sd_baseline_apply(&own, &trial);
    bool accepts = sd_report_accepted(&trial) == trial.findings.count;
    sd_report_free(&trial);
    sd_arena_free(&scratch);
    return accepts;
}

bool sd_baseline_lists_races(const struct sd_baseline *baseline)
{
    return baseline->xml.root && sd_xml_child(baseline->xml.root, "races");
}

static void add_attributes(struct sd_text *text, const xmlNode *node)
{
    static const char *const names[] = {"of",       "ports", "options",    "file",
                                        "function", "code",  "occurrence", "line"};
    for (size_t i = 0; i < SD_COUNT(names); i++) {
        xmlChar *value = xmlGetProp(node, (const xmlChar *)names[i]);
        if (value)
            sd_text_add(text, "%s=%s\n", names[i], (const char *)value);
        xmlFree(value);
    }
}

uint64_t sd_baseline_hash_races(const struct sd_baseline *baseline)
{
    if (!sd_baseline_lists_races(baseline))
        return 0;
    struct sd_text text = {0};
    for (const xmlNode *entry = sd_xml_child(baseline->xml.root, "races"); entry;
         entry = sd_xml_next(entry)) {
        add_attributes(&text, entry);
        for (const xmlNode *line = sd_xml_child(entry, "source"); line; line = sd_xml_next(line))
            add_attributes(&text, line);
    }
    uint64_t hash = XXH3_64bits(text.items, text.count) | 1;
    free(text.items);
    return hash;
}

static bool passes_race(const struct sd_xml *xml, const xmlNode *entry,
                        const struct sd_location lines[2], const bool writes[2])
{
    if (sd_xml_has(entry, "of", "pairs"))
        return sd_entry_has_line(xml, entry, &lines[0]) && sd_entry_has_line(xml, entry, &lines[1]);
    if (writes[0] && writes[1])
        return false;
    size_t store = writes[1];
    return sd_entry_has_line(xml, entry,
                             &lines[sd_xml_has(entry, "of", "stores") ? store : !store]);
}

bool sd_baseline_passes_race(const struct sd_baseline *baseline, const struct sd_settings *settings,
                             const struct sd_location lines[2], const bool writes[2])
{
    struct sd_arena scratch = {0};
    struct sd_xml xml = baseline->xml;
    xml.arena = &scratch;
    const xmlNode *entry = sd_xml_child(xml.root, "races");
    while (entry &&
           !(sd_entry_is_for(&xml, entry, settings) && passes_race(&xml, entry, lines, writes)))
        entry = sd_xml_next(entry);
    sd_arena_free(&scratch);
    return entry != NULL;
}

/* The name of the report's kind of run in `runs`. */
static const char *name_run(const struct sd_report *report, struct sd_arena *arena)
{
    if (report->fuzzing)
        return "fuzz";
    return sd_arena_format(arena, "%016" PRIx64, report->scope);
}

/* A fuzzer cannot show that a bug is gone, so it does not stand in the way of a run that can. */
static void note_run(const struct sd_xml *xml, xmlNode *entry, const struct sd_report *report)
{
    if (report->fuzzing && sd_entry_is_exact(entry))
        return;
    sd_entry_drop_run(xml, entry, "fuzz");
    sd_entry_add_run(xml, entry, name_run(report, xml->arena));
}

/* Makes the entry accept a finding that it fits at least so well. False if there is none. */
static bool widen(const struct sd_xml *xml, xmlNode *entry, enum sd_fit least,
                  const struct sd_report *report)
{
    enum sd_fit fit;
    struct sd_finding *subject = subject_of(xml, entry, report, &fit);
    if (fit < least)
        return false;
    sd_entry_widen(xml, entry, subject);
    note_run(xml, entry, report);
    subject->accepted = true;
    accept(xml, entry, report);
    return true;
}

/* Of an entry that matches no finding. A workload that ends early may hide it. */
static bool stays(const struct sd_xml *xml, xmlNode *entry, struct sd_report *report)
{
    const char *run = name_run(report, xml->arena);
    if (!sd_entry_is_for(xml, entry, report->settings))
        return true;
    bool could_meet = is_whole(report) && report->cut_short == 0 && report->workloads_skipped == 0;
    could_meet = could_meet && !report->has_newer_source;
    could_meet = could_meet && report->scope && sd_entry_has_run(xml, entry, run);
    if (could_meet && !sd_entry_drop_run(xml, entry, run)) {
        note_stale(xml, entry, "dropped, since no finding matches", report);
        return false;
    }
    if (is_whole(report))
        note_stale(xml, entry, "no finding matches, but another run may meet it, so it stays",
                   report);
    return true;
}

/* It also takes the new parts that have the same cure. Any other has an entry of its own, since an
 * entry accepts every mixture of what it lists. */
static void add_entry(const struct sd_xml *xml, xmlNode *root, const struct sd_finding *finding,
                      const struct sd_report *report)
{
    xmlNode *entry = sd_element(root, "accept", NULL);
    sd_attribute(entry, "kind", sd_kind_names[finding->kind]);
    if (finding->clues.needs.count > 0)
        sd_attribute(entry, "needs", sd_words_join(&finding->clues.needs, " ", xml->arena));
    if (finding->clues.errors.count > 0)
        sd_attribute(entry, "errors", sd_words_join(&finding->clues.errors, " ", xml->arena));
    if (finding->clues.cure.is_found)
        sd_attribute(entry, "logic-bug", "no");
    sd_element(entry, "summary", finding->summary);
    sd_entry_widen(xml, entry, finding);
    note_run(xml, entry, report);
    SD_EACH(part, report->findings) {
        if (part->accepted || !sd_parts_have_one_cure(finding, part))
            continue;
        sd_entry_widen(xml, entry, part);
        part->accepted = true;
    }
}

/* Blanks between elements would stop libxml2 from indenting. */
static void remove_blanks(xmlNode *node)
{
    for (xmlNode *child = node->children, *next; child; child = next) {
        next = child->next;
        if (xmlIsBlankNode(child)) {
            xmlUnlinkNode(child);
            xmlFreeNode(child);
        } else if (child->type == XML_ELEMENT_NODE) {
            remove_blanks(child);
        }
    }
}

/* The best fits are paired first, so that no entry takes the finding of another. */
static void copy_entries(const struct sd_xml *xml, xmlNode *root, struct sd_report *report)
{
    size_t count = xmlChildElementCount(xml->root);
    bool *matches = SD_NEW(xml->arena, bool, count);
    for (enum sd_fit least = SD_ACCEPTS_IN_PLACE; least > SD_UNRELATED; least--) {
        xmlNode *entry = sd_xml_child(xml->root, "accept");
        for (size_t i = 0; entry; i++, entry = sd_xml_next(entry))
            matches[i] = matches[i] || widen(xml, entry, least, report);
    }
    for (xmlNode *node = xml->root->children; node; node = node->next) {
        if (node->type == XML_COMMENT_NODE || sd_xml_is(node, "races") ||
            (sd_xml_is(node, "accept") && (*matches++ || stays(xml, node, report))))
            remove_blanks(xmlAddChild(root, xmlDocCopyNode(node, root->doc, 1)));
    }
}

/* The entries that stay may quote private data, so the file gains no reader. */
static enum sd_status replace_text(const char *file, const struct sd_text *text,
                                   struct sd_error *err)
{
    struct stat former;
    mode_t denied = stat(file, &former) == 0 ? ~former.st_mode & (S_IRWXG | S_IRWXO) : 0;
    mode_t mask = umask(0);
    umask(mask | denied);
    enum sd_status status = sd_write_file(file, text->items, text->count, err);
    umask(mask);
    return status;
}

static enum sd_status write_document(const struct sd_xml *xml, xmlNode *root, struct sd_error *err)
{
    const char *slash = strrchr(xml->file, '/');
    struct sd_text text = {0};
    enum sd_status status = SD_OK;
    sd_document_finish(root, &text);
    if (slash && slash > xml->file)
        status = sd_make_folder(
            sd_arena_substring(xml->arena, xml->file, (size_t)(slash - xml->file)), err);
    if (status == SD_OK)
        status = replace_text(xml->file, &text, err);
    free(text.items);
    return status;
}

enum sd_status sd_baseline_update(struct sd_baseline *baseline, struct sd_report *report,
                                  struct sd_error *err)
{
    const struct sd_xml *xml = &baseline->xml;
    xmlNode *root = sd_element(NULL, "baseline", NULL);
    sd_number_attribute(root, "version", BASELINE_VERSION);
    for (xmlNode *node = xml->root ? xml->document->children : NULL; node; node = node->next) {
        if (node->type == XML_COMMENT_NODE)
            xmlAddPrevSibling(root, xmlDocCopyNode(node, root->doc, 1));
    }
    sd_parts_split(report);
    if (xml->root)
        copy_entries(xml, root, report);
    SD_EACH(finding, report->findings) {
        if (!finding->accepted)
            add_entry(xml, root, finding, report);
        finding->accepted = true;
    }
    sd_parts_join(report, xml->arena);
    /* An update accepts whatever it meets, so it is the next run that falls short. */
    note_hidden_calls(report, xml->arena);
    return write_document(xml, root, err);
}
