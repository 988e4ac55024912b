#include "subjects/app/posix/reduce.h"

#include "explore/session/deadline.h"
#include "models/posix/files.h"

enum {
    TRIAL_LIMIT = 200,
    SECTORS_A_PAGE = SD_PAGE / SD_SECTOR
};

struct reducer {
    struct sd_posix_search *search;
    struct sd_posix_failure *failure;
    struct sd_posix_state candidate;
    size_t trials;
};

/* Takes the candidate if it fails too, and has at most so many losses. */
static bool offer(struct reducer *reducer, size_t most)
{
    struct sd_posix_search *search = reducer->search;
    struct sd_posix_failure *failure = reducer->failure;
    sd_posix_list_losses(&search->posix, &reducer->candidate);
    struct sd_problem problem = {0};
    if (reducer->candidate.count <= most && !sd_deadline_has_passed()) {
        reducer->trials++;
        problem = sd_posix_judge_state(search, &reducer->candidate, NULL);
    }
    bool fails = problem.kind == failure->problem.kind;
    if (fails) {
        const struct sd_posix_state old = failure->state;
        failure->state = reducer->candidate;
        failure->problem.text = sd_arena_string(&search->arena, problem.text);
        reducer->candidate = old;
    }
    reducer->candidate.count = 0;
    return fails;
}

/* Otherwise they could stand in for the size, which is the likelier loss. */
static void drop_sectors_past_sizes(struct reducer *reducer)
{
    const struct sd_posix_state *losses = &reducer->failure->state;
    struct sd_map sizes = {0}; /* By node: 1 + the loss. Sizes are sorted before sectors. */
    SD_EACH(loss, *losses) {
        uint32_t size = loss->kind == SD_POSIX_SECTOR ? sd_map_get(&sizes, loss->node) : 0;
        if (loss->kind == SD_POSIX_SIZE)
            sd_map_put(&sizes, loss->node, (uint32_t)(loss - losses->items) + 1);
        if (!size || loss->index * SD_SECTOR < losses->items[size - 1].value)
            SD_PUSH(reducer->candidate, *loss);
    }
    sd_map_free(&sizes);
    offer(reducer, losses->count - (losses->count > 0));
}

static void lose_less(struct reducer *reducer)
{
    const struct sd_posix_state *losses = &reducer->failure->state;
    for (size_t run = losses->count; run > 0; run = run == 1 ? 0 : (run + 1) / 2) {
        for (size_t first = 0; first < losses->count && reducer->trials < TRIAL_LIMIT;) {
            for (size_t i = 0; i < losses->count; i++) {
                if (i < first || i >= first + run)
                    SD_PUSH(reducer->candidate, losses->items[i]);
            }
            first += offer(reducer, losses->count - 1) ? 0 : run;
        }
    }
}

typedef void edit(struct reducer *reducer, const struct sd_posix_choice *loss);

/* Each edit adds choices to the candidate, which outweigh those that it has. */
static void try_edit(struct reducer *reducer, edit *apply)
{
    const struct sd_posix_state *losses = &reducer->failure->state;
    SD_EACH(loss, *losses)
        SD_PUSH(reducer->candidate, *loss);
    SD_EACH(loss, *losses)
        apply(reducer, loss);
    if (reducer->candidate.count > losses->count)
        offer(reducer, SIZE_MAX);
    reducer->candidate.count = 0;
}

static void clear_junk(struct reducer *reducer, const struct sd_posix_choice *loss)
{
    if (!loss->has_junk)
        return;
    SD_PUSH(reducer->candidate, *loss);
    SD_LAST(reducer->candidate).has_junk = false;
}

static void lose_later_names(struct reducer *reducer, const struct sd_posix_choice *loss)
{
    const struct sd_pending_names *names = &reducer->search->posix.names;
    if (loss->kind != SD_POSIX_NAME || loss != reducer->failure->state.items)
        return;
    for (uint64_t later = loss->index + 1; later < names->effects.count; later++) {
        if (names->effects.items[later].cluster)
            SD_PUSH(reducer->candidate,
                    (struct sd_posix_choice){.kind = SD_POSIX_NAME, .index = later});
    }
}

static void lose_whole_page(struct reducer *reducer, const struct sd_posix_choice *loss)
{
    const struct sd_pending_file *file = &reducer->search->posix.files[loss->node];
    if (loss->kind != SD_POSIX_SECTOR)
        return;
    uint32_t call = sd_file_sector(file, loss->index)->items[loss->value].call;
    for (uint64_t i = 0; i < SECTORS_A_PAGE; i++) {
        struct sd_posix_choice choice = *loss;
        choice.index = loss->index - loss->index % SECTORS_A_PAGE + i;
        const struct sd_pending_sector *sector = sd_file_sector(file, choice.index);
        if (!sector || choice.index == loss->index)
            continue;
        choice.value = sd_sector_version_before(sector, call);
        choice.has_junk = loss->has_junk && choice.value < sector->junk_count;
        SD_PUSH(reducer->candidate, choice);
    }
}

/* To the size that the file had before the write that it cuts, or else to a whole page. */
static void round_size(struct reducer *reducer, const struct sd_posix_choice *loss)
{
    const struct sd_posix *posix = &reducer->search->posix;
    if (loss->kind != SD_POSIX_SIZE)
        return;
    SD_EACH(call, posix->files[loss->node].calls) {
        const struct sd_change *change = &posix->changes->by_call[*call];
        if (change->size.before < loss->value && loss->value < change->size.after)
            sd_posix_choose_size(posix, loss->node,
                                 SD_MAX(change->size.before, loss->value - loss->value % SD_PAGE),
                                 &reducer->candidate);
    }
}

void sd_posix_reduce(struct sd_posix_search *search, struct sd_posix_failure *failure)
{
    static edit *const edits[] = {clear_junk, lose_later_names, lose_whole_page, round_size};
    struct reducer reducer = {.search = search, .failure = failure};
    sd_posix_list_losses(&search->posix, &failure->state);
    drop_sectors_past_sizes(&reducer);
    lose_less(&reducer);
    for (size_t i = 0; i < SD_COUNT(edits); i++)
        try_edit(&reducer, edits[i]);
    free(reducer.candidate.items);
}
