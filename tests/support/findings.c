#include "tests/support/findings.h"

#include "base/path.h"
#include "subjects/subjects.h"
#include "traces/trace.h"

enum {
    LINES = 100,
    GROUP = 4
};

static const struct sd_event_kind *kind_named(const struct sd_settings *settings, const char *name)
{
    const struct sd_event_kind *const *kind = settings->terms->events;
    while (*kind && strcmp((*kind)->name, name) != 0)
        kind++;
    ck_assert_ptr_nonnull(*kind);
    return *kind;
}

static const struct sd_location *write_source(void)
{
    struct sd_location *lines = SD_NEW(&test_arena, struct sd_location, LINES);
    const char *path = sd_resolve_path(MADE_UP_FILE, &test_arena);
    struct sd_text text = {0};
    for (size_t i = 0; i < LINES; i++) {
        lines[i] =
            (struct sd_location){.name = formatted(MADE_UP_FILE ":%zu", i + 1),
                                 .path = path,
                                 .line = i + 1,
                                 .code = formatted("cells[%zu] = 1; /* " MARKUP " */", i + 1)};
        sd_text_add(&text, "\t%s\n", lines[i].code);
    }
    write_text(path, sd_text_finish(&text, &test_arena));
    return lines;
}

static void add_trees(struct sd_finding *finding)
{
    static struct sd_shown_entry wanted[] = {
        {"/", "", false}, {"/gone" MARKUP, "0 bytes", false}, {"/kept", "3 bytes", true}};
    static struct sd_shown_entry found[] = {
        {"/", "", false}, {"/kept", "3 bytes", true}, {"/new", "0 bytes", false}};
    static struct sd_shown_bytes bytes = {
        .path = "/kept", .differing = 1, .allowed = "616263", .found = "610063"};
    static struct sd_shown_tree allowed = {.title = "after " MARKUP,
                                           .difference = "byte 1 of /kept is 0x00, not 0x62",
                                           .items = wanted,
                                           .count = SD_COUNT(wanted),
                                           .bytes = {&bytes, 1}};
    finding->allowed.items = &allowed;
    finding->allowed.count = 1;
    finding->recovered = (struct sd_shown_tree){
        .title = "recovered", .difference = "", .items = found, .count = SD_COUNT(found)};
}

static void add_recovery(struct sd_finding *finding, const struct sd_shown_event *lost,
                         const struct sd_location *lines)
{
    const struct sd_recovery_row rows[] = {{.action = SD_RECOVERY_LOADS,
                                            .phase = "recovery: mount",
                                            .source = lines[49],
                                            .callers = "mount",
                                            .text = "reads 0 " MARKUP,
                                            .other = "reads 1",
                                            .offset = lost->offset,
                                            .size = lost->size,
                                            .event = lost->number,
                                            .fate = SD_LOST},
                                           {.action = SD_RECOVERY_BRANCHES,
                                            .phase = "recovery: mount",
                                            .source = lines[50],
                                            .callers = "mount",
                                            .text = "goes on",
                                            .other = "returns",
                                            .is_parting = true}};
    const struct sd_shown_recovery recovery = {.title = "recovery",
                                               .other = "nothing is lost",
                                               .other_passes = true,
                                               .items =
                                                   sd_arena_copy(&test_arena, rows, sizeof rows),
                                               .count = SD_COUNT(rows)};
    finding->recoveries.items = sd_arena_copy(&test_arena, &recovery, sizeof recovery);
    finding->recoveries.count = 1;
    finding->cause_kind = SD_UNENFORCED_ORDER;
}

struct sd_finding made_up_finding(size_t events, size_t culprit_period)
{
    struct sd_finding finding;
    assert_ok(sd_trace_read(SOURCE_ROOT "/tests/traces/version-1/trace.xml", sd_profiles,
                            &test_arena, &finding, &test_error));
    const struct sd_location *lines = write_source();
    const struct sd_event_kind *store = kind_named(finding.settings, "store");
    const struct sd_event_kind *fence = kind_named(finding.settings, "fence");
    struct sd_segment *segment = SD_NEW(&test_arena, struct sd_segment, 1);
    *segment = (struct sd_segment){.title = "creat " MARKUP,
                                   .status = "in progress",
                                   .first = 1,
                                   .crash = "at the end",
                                   .lost = 1,
                                   .count = events,
                                   .items = SD_NEW(&test_arena, struct sd_shown_event, events)};
    struct sd_shown_event *last = segment->items;
    for (size_t number = 1; number <= events; number++) {
        struct sd_shown_event *event = &segment->items[number - 1];
        *event = (struct sd_shown_event){.number = number,
                                         .kind = fence,
                                         .source = lines[number % LINES],
                                         .caller = "",
                                         .label = "",
                                         .change = "",
                                         .note = ""};
        if (number % GROUP == 0) {
            segment->fences++;
            continue;
        }
        segment->stores++;
        event->kind = store;
        event->offset = number * SD_LINE;
        event->size = SD_WORD;
        event->change = "0 → 1";
        event->fate = SD_PERSISTED;
        event->durable_at = number / GROUP < events / GROUP ? (number / GROUP + 1) * GROUP : 0;
        event->culprit = number % culprit_period == 1;
        if (event->culprit) {
            event->label = event->note = MARKUP;
            last = event;
        }
    }
    last->fate = SD_LOST;
    last->durable_at = 0;
    finding.segments.items = segment;
    finding.segments.count = 1;
    finding.sources.items = &last->source;
    finding.sources.count = 1;
    finding.summary = finding.note = finding.suggestion = MARKUP;
    add_trees(&finding);
    add_recovery(&finding, last, lines);
    return finding;
}

struct sd_report made_up_report(size_t findings, size_t events, size_t culprit_period)
{
    struct sd_finding finding = made_up_finding(events, culprit_period);
    struct sd_report report = {.settings = finding.settings,
                               .bounds = MARKUP,
                               .workloads = findings,
                               .crash_states = "1",
                               .crash_states_covered = "1"};
    for (size_t number = 1; number <= findings; number++) {
        finding.summary = formatted("failure %zu. " MARKUP, number);
        finding.kind = number % 2 ? SD_ATOMICITY : SD_LEAK;
        finding.accepted = number % 5 == 0;
        SD_PUSH(report.findings, finding);
    }
    return report;
}
