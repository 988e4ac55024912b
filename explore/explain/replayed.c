#include "explore/explain/replayed.h"

#include "explore/explain/examine.h"
#include "explore/session/deadline.h"

#include <string.h>

static bool has_line(const struct sd_finding *finding, const struct sd_location *wanted)
{
    SD_EACH(source, finding->sources) {
        if (strcmp(basename(source->path), basename(wanted->path)) != 0)
            continue;
        if (*source->code && *wanted->code ? strcmp(source->code, wanted->code) == 0
                                           : source->line == wanted->line)
            return true;
    }
    return false;
}

enum {
    HAS_ITS_WORDS = 1,
    HAS_ITS_LINES = 2 /* Wherever they have moved. */
};

/* How much a symptom of the replayed finding's kind is like it. */
static unsigned likeness(const struct sd_gathering *gathering, const struct sd_symptom *symptom)
{
    const struct sd_finding *replayed = gathering->replayed;
    struct sd_explainer explainer = sd_explainer_of(gathering);
    struct sd_workload workload = sd_workload_of_symptom(gathering, symptom);
    struct sd_finding finding = {0};
    sd_prepare_to_explain(gathering, &workload, symptom);
    bool recurs = sd_identify(&explainer, &workload, symptom, &finding);
    bool has_lines = recurs && finding.sources.count == replayed->sources.count;
    SD_EACH(source, finding.sources)
        has_lines = has_lines && has_line(replayed, source);
    bool has_words = recurs && strcmp(finding.problem, replayed->problem) == 0;
    free(workload.calls.items);
    return (has_lines ? HAS_ITS_LINES : 0U) | (has_words ? HAS_ITS_WORDS : 0U);
}

const struct sd_symptom *sd_choose_replayed(const struct sd_gathering *gathering,
                                            const struct sd_symptom **order, size_t count)
{
    const struct sd_finding *replayed = gathering->replayed;
    const struct sd_symptom *best = order[0];
    size_t of_its_kind = 0;
    for (size_t i = 0; i < count; i++) {
        if (order[i]->key == replayed->key)
            return order[i];
        if (order[i]->kind == replayed->kind && of_its_kind++ == 0)
            best = order[i];
    }
    unsigned most = 0;
    for (size_t i = 0; i < count && of_its_kind > 1 && !sd_deadline_is_near(); i++) {
        unsigned like = order[i]->kind == replayed->kind ? likeness(gathering, order[i]) : 0;
        if (like > most) {
            most = like;
            best = order[i];
        }
        if (most == (HAS_ITS_LINES | HAS_ITS_WORDS))
            break;
    }
    return best;
}
