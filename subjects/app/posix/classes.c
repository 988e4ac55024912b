#include "subjects/app/posix/classes.h"

#include "oracle/finding.h"

enum {
    LEAST_SHARE = 16,
    VARIABLE_LIMIT = 4096 /* With more, a judge that reads them all gets no classes. */
};

struct class
{
    size_t parent;   /* 1 + its index, or 0. */
    size_t position; /* It has the parent's first so many variables at their newest. */
    uint64_t option; /* Of the next. */
    const struct sd_posix_variable *items; /* Those that it is the first to read. */
    size_t count;
};

struct cover {
    struct sd_posix_search *search;
    SD_VEC(struct class) classes;
    struct sd_posix_state state;
    struct sd_posix_variables read;
    struct sd_map fixed; /* The keys of the variables in which the class's states agree. */
    mpz_t ways;          /* The product of their options. */
    mpz_t factor;
    uint64_t small_ways; /* Yet to be multiplied in. */
    struct sd_arena arena;
};

/* False if it is fixed already. */
static bool fix(struct cover *cover, const struct sd_posix_variable *variable)
{
    uint64_t product;
    if (sd_map_put(&cover->fixed, sd_posix_key(variable), 1))
        return false;
    if (variable->options < UINT64_MAX &&
        !__builtin_mul_overflow(cover->small_ways, variable->options, &product)) {
        cover->small_ways = product;
        return true;
    }
    sd_posix_count_options(&cover->search->posix, variable, cover->factor);
    mpz_mul_ui(cover->factor, cover->factor, cover->small_ways);
    mpz_mul(cover->ways, cover->ways, cover->factor);
    cover->small_ways = 1;
    return true;
}

static void judge(struct cover *cover, struct class class, const mpz_t states, mpz_t covered)
{
    sd_map_clear(&cover->fixed);
    mpz_set_ui(cover->ways, 1);
    cover->small_ways = 1;
    for (const struct class *own = &class; own->parent;) {
        const struct class *parent = &cover->classes.items[own->parent - 1];
        for (size_t i = 0; i <= own->position; i++)
            fix(cover, &parent->items[i]);
        sd_posix_choose(&cover->search->posix, &parent->items[own->position], own->option,
                        &cover->state);
        own = parent;
    }
    cover->read.count = 0;
    sd_posix_try(cover->search, &cover->state, &cover->read);
    SD_EACH(variable, cover->read) {
        if (fix(cover, variable))
            cover->read.items[class.count++] = *variable;
    }
    cover->read.count = class.count;
    class.items = SD_KEEP(&cover->arena, cover->read);
    SD_PUSH(cover->classes, class);
    mpz_mul_ui(cover->ways, cover->ways, cover->small_ways);
    mpz_divexact(cover->factor, states, cover->ways);
    mpz_add(covered, covered, cover->factor);
}

/* The class that follows `last`, or one without a parent if none is left. */
static struct class next_class(const struct cover *cover, struct class last)
{
    struct class next = {
        .parent = SD_MAX(last.parent, 1), .position = last.position, .option = last.option + 1};
    for (; next.parent <= cover->classes.count; next.parent++, next.position = 0) {
        const struct class *parent = &cover->classes.items[next.parent - 1];
        for (; next.position < parent->count; next.position++, next.option = 1) {
            if (next.option < parent->items[next.position].options)
                return next;
        }
    }
    return (struct class){0};
}

static bool has_too_many_variables(const struct sd_posix_search *search)
{
    const struct sd_program *program = search->crash_trees->program;
    uint64_t count = search->posix.names.clusters.count;
    SD_EACH(factor, search->posix.factors)
        count += factor->count;
    return !program->check && count > VARIABLE_LIMIT;
}

bool sd_posix_try_classes(struct sd_posix_search *search, const mpz_t states, mpz_t covered)
{
    if (sd_posix_search_is_over(search) || has_too_many_variables(search))
        return false;
    struct cover cover = {.search = search};
    mpz_inits(cover.ways, cover.factor, NULL);
    judge(&cover, (struct class){0}, states, covered);
    /* A point that may well be covered in full gets all of the budget. */
    uint64_t limit = search->settings->budget;
    if (mpz_cmp_ui(cover.ways, limit) > 0)
        limit = SD_MIN(limit, SD_MAX(search->share, (uint64_t)LEAST_SHARE));
    struct class class = next_class(&cover, (struct class){0});
    while (class.parent && cover.classes.count < limit && !sd_posix_search_is_over(search)) {
        judge(&cover, class, states, covered);
        class = next_class(&cover, class);
    }
    mpz_clears(cover.ways, cover.factor, NULL);
    free(cover.classes.items);
    free(cover.state.items);
    free(cover.read.items);
    sd_map_free(&cover.fixed);
    sd_arena_free(&cover.arena);
    return !class.parent;
}
