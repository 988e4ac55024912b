#include "traces/recovery.h"

#include "traces/label_markup.h"
#include "traces/rows.h"

#include <inttypes.h>
#include <string.h>

enum {
    CODE_WIDTH = 60,
    TEXT_WIDTH = 66,
    CALLERS_WIDTH = 40,
    OTHER_WIDTH = 38,
    OTHER_LIMIT = 160,
    ROW_LIMIT = 40
};

struct table {
    struct sd_text label;
    const struct sd_finding *finding;
    struct sd_arena *arena;
    bool has_other;
};

static const struct sd_shown_event *find_event(const struct sd_finding *finding, uint64_t number)
{
    SD_EACH(segment, finding->segments) {
        SD_EACH(shown_event, *segment) {
            if (!shown_event->output && shown_event->number == number)
                return shown_event;
        }
    }
    return NULL;
}

static bool overwrites(const struct sd_recovery_row *row)
{
    return row->action == SD_RECOVERY_STORES && row->fate;
}

static void add_what(struct table *table, const struct sd_recovery_row *row, const char *cell)
{
    sd_text_add(&table->label, "<td " LEFT " %s>", cell);
    if (*row->source.code)
        sd_text_add(&table->label, "<font face=\"" MONO "\">%s</font><br/>",
                    sd_wrapped_label(sd_abridge(row->source.code, 2 * CODE_WIDTH, table->arena),
                                     CODE_WIDTH, table->arena));
    sd_text_add(&table->label,
                row->action == SD_RECOVERY_RUNS ? "<i>%s</i></td>" : "<b>%s</b></td>",
                sd_wrapped_label(row->text, TEXT_WIDTH, table->arena));
}

static void add_source(struct table *table, const struct sd_recovery_row *row, const char *cell)
{
    sd_text_add(&table->label, "<td " LEFT " %s><font face=\"" MONO "\">%s</font>", cell,
                sd_wrapped_label(row->source.name, CALLERS_WIDTH, table->arena));
    if (row->source.function)
        sd_text_add(&table->label, "<font point-size=\"13\">  in <b>%s</b></font>",
                    sd_wrapped_label(row->source.function, CODE_WIDTH, table->arena));
    if (*row->callers)
        sd_text_add(&table->label, "<br/><font point-size=\"12\" color=\"" GREY "\">from %s</font>",
                    sd_wrapped_label(row->callers, CODE_WIDTH, table->arena));
    sd_text_add(&table->label, "</td>");
}

/* The store has the number and the shape of its row above. If that is folded, this has its line. */
static void add_writer(struct table *table, const struct sd_recovery_row *row, const char *cell)
{
    if (row->is_parting) {
        sd_text_add(&table->label, "<td bgcolor=\"#1a1a1a\"><font color=\"white\"><b>◆ THEY PART "
                                   "HERE</b></font></td>");
        return;
    }
    if (!row->fate) {
        sd_text_add(&table->label, "<td %s> </td>", cell);
        return;
    }
    const struct sd_shown_event *store = find_event(table->finding, row->event);
    if (overwrites(row)) {
        sd_text_add(&table->label,
                    "<td bgcolor=\"" ORANGE "\"><font color=\"white\"><b>▲ OVERWRITES %" PRIu64
                    "</b><br/><font point-size=\"12\">%s</font></font></td>",
                    row->event,
                    sd_wrapped_label(store ? store->source.name : "", CALLERS_WIDTH, table->arena));
        return;
    }
    bool is_culprit = store && store->culprit;
    bool is_there = row->fate == SD_PERSISTED;
    const char *colour = is_there ? BLUE : ORANGE;
    sd_text_add(&table->label,
                "<td border=\"%d\" color=\"%s\"%s><font color=\"%s\">%s%s %" PRIu64 " %s%s",
                is_culprit ? 2 : 1, colour, is_there ? "" : " style=\"dashed\"", colour,
                is_culprit ? "<b>" : "", is_there ? "●" : "✕", row->event, sd_fate_names[row->fate],
                is_culprit ? "</b>" : "");
    if (store && !is_culprit && row->action != SD_RECOVERY_IGNORES && *store->source.name)
        sd_text_add(&table->label, "<br/><font point-size=\"12\">%s</font>",
                    sd_wrapped_label(store->source.name, CALLERS_WIDTH, table->arena));
    sd_text_add(&table->label, "</font></td>");
}

static void add_row(struct table *table, const struct sd_recovery_row *row)
{
    const char *cell = row->action == SD_RECOVERY_BRANCHES ? "bgcolor=\"#fff4cc\"" : "";
    if (overwrites(row))
        cell = "bgcolor=\"#fde8d7\"";
    sd_text_add(&table->label, "<tr><td " LEFT " %s>%s</td>", cell,
                row->action == SD_RECOVERY_RUNS
                    ? " "
                    : sd_recovery_row_word(table->finding->settings, row));
    add_what(table, row, cell);
    add_source(table, row, cell);
    add_writer(table, row, cell);
    if (table->has_other)
        sd_text_add(&table->label, "<td " LEFT " %s><font color=\"" GREY "\">%s</font></td>", cell,
                    sd_wrapped_label(sd_abridge(row->other, OTHER_LIMIT, table->arena), OTHER_WIDTH,
                                     table->arena));
    sd_text_add(&table->label, "</tr>");
}

static void add_head(struct table *table, const struct sd_shown_recovery *lane)
{
    sd_text_add(&table->label,
                "<tr><td colspan=\"3\" " LEFT "><font point-size=\"16\"><b>%s</b></font></td>"
                "<td><font color=\"" GREY "\">whose bytes</font></td>",
                sd_wrapped_label(lane->title, TEXT_WIDTH, table->arena));
    if (table->has_other)
        sd_text_add(&table->label,
                    "<td " LEFT "><font color=\"" GREY "\">compared with<br/>%s</font></td>",
                    sd_wrapped_label(sd_other_recovery_text(lane, table->arena), OTHER_WIDTH,
                                     table->arena));
    sd_text_add(&table->label, "</tr>");
}

/* The lane's title has said that it is a recovery. */
static const char *band_of(const char *phase, struct sd_arena *arena)
{
    static const char lead[] = "recovery: ";
    return sd_starts_with(phase, lead) ? sd_arena_format(arena, "in %s", phase + strlen(lead))
                                       : phase;
}

char *sd_recovery_label(const struct sd_finding *finding, const struct sd_shown_recovery *lane,
                        struct sd_arena *arena)
{
    struct table table = {.finding = finding, .arena = arena, .has_other = *lane->other};
    const char *phase = "recovery";
    sd_text_add(&table.label, "<table border=\"1\" color=\"" GREY
                              "\" cellborder=\"0\" cellspacing=\"2\" cellpadding=\"5\">");
    add_head(&table, lane);
    for (size_t i = 0; i < SD_MIN(lane->count, (size_t)ROW_LIMIT); i++) {
        const struct sd_recovery_row *row = &lane->items[i];
        if (strcmp(row->phase, phase) != 0)
            sd_text_add(&table.label,
                        "<tr><td colspan=\"%d\" " LEFT " bgcolor=\"" PANEL "\">%s</td></tr>",
                        table.has_other ? 5 : 4,
                        sd_wrapped_label(band_of(row->phase, arena), TEXT_WIDTH, arena));
        phase = row->phase;
        add_row(&table, row);
    }
    sd_text_add(&table.label, "</table>");
    return sd_text_finish(&table.label, arena);
}
