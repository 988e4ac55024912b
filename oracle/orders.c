#include "oracle/orders.h"

#include "models/reference/uncommitted.h"

#include <errno.h>
#include <string.h>

static XXH128_hash_t join(XXH128_hash_t first, XXH128_hash_t second)
{
    return SD_DIGEST(SD_DIGEST_WORDS(first), SD_DIGEST_WORDS(second));
}

static XXH128_hash_t fold(XXH128_hash_t hash, uint64_t number)
{
    return SD_DIGEST(SD_DIGEST_WORDS(hash), number);
}

static XXH128_hash_t hash_content(struct sd_orderer *orderer, const struct sd_content *content)
{
    XXH128_hash_t key = SD_DIGEST((uintptr_t)content->pages, content->size);
    uint32_t position = sd_digest_map_get(&orderer->by_pages, key);
    if (position)
        return orderer->content_hashes.items[position - 1];
    XXH128_hash_t hash = SD_DIGEST(content->size);
    for (uint64_t start = 0; start < content->size; start += SD_PAGE) {
        const uint8_t *bytes = content->pages[start / SD_PAGE].bytes;
        if (bytes)
            hash = join(fold(hash, start),
                        XXH3_128bits(bytes, SD_MIN(content->size - start, (uint64_t)SD_PAGE)));
    }
    SD_PUSH(orderer->content_hashes, hash);
    sd_digest_map_put(&orderer->by_pages, key, (uint32_t)orderer->content_hashes.count);
    return hash;
}

static XXH128_hash_t add_xattrs(XXH128_hash_t hash, const struct sd_xattr *xattr)
{
    for (; xattr; xattr = xattr->next)
        hash = join(join(hash, sd_digest_string(xattr->name)),
                    XXH3_128bits(xattr->value, xattr->size));
    return hash;
}

/* Node numbers depend on the order of creation, so a node is known by its first name. One without a
 * name is known by what it holds and by the descriptors that share it. */
static XXH128_hash_t hash_node(struct sd_orderer *orderer, const struct sd_reference *reference,
                               uint32_t number)
{
    SD_EACH(entry, reference->view) {
        if (entry->inode == number + 1)
            return SD_DIGEST(entry->first_link);
    }
    const struct sd_tree *tree = &reference->tree;
    const struct sd_node *node = &tree->nodes[number];
    XXH128_hash_t hash = join(SD_DIGEST(node->attributes.type, node->attributes.mode),
                              add_xattrs(hash_content(orderer, &node->content), node->xattrs));
    for (const struct sd_descriptor *file = tree->descriptors;
         file < tree->descriptors + tree->descriptor_count; file++) {
        if (file->node == number && file->name)
            sd_digest_add(&hash, sd_digest_string(file->name));
    }
    return hash;
}

static XXH128_hash_t hash_view(struct sd_orderer *orderer, const struct sd_view *view)
{
    bool has_times = orderer->oracle->contract->compare_times;
    XXH128_hash_t hash = {0};
    SD_EACH(entry, *view) {
        const struct sd_attributes *attributes = &entry->attributes;
        XXH128_hash_t path = sd_digest_string(entry->path);
        XXH128_hash_t content = add_xattrs(hash_content(orderer, &entry->content), entry->xattrs);
        hash = SD_DIGEST(SD_DIGEST_WORDS(hash), SD_DIGEST_WORDS(path), SD_DIGEST_WORDS(content),
                         entry->first_link, attributes->type, attributes->mode,
                         has_times ? attributes->mtime : 0, has_times ? attributes->ctime : 0);
    }
    return hash;
}

static XXH128_hash_t hash_descriptor(struct sd_orderer *orderer,
                                     const struct sd_reference *reference,
                                     const struct sd_descriptor *file)
{
    XXH128_hash_t hash = join(sd_digest_string(file->name ? file->name : ""),
                              hash_node(orderer, reference, file->node));
    return file->has_uncommitted ? join(hash, hash_content(orderer, &file->uncommitted))
                                 : fold(hash, file->is_stale);
}

static void add_order(struct sd_orderer *orderer, struct sd_order *order)
{
    const struct sd_tree *tree = &order->reference.tree;
    XXH128_hash_t hash = fold(join(order->tree_hash, order->past), order->applied);
    for (size_t client = 0; client < SD_CLIENT_LIMIT; client++) {
        const struct sd_ahead *ahead = &order->ahead[client];
        if (!(order->applied >> client & 1))
            continue;
        hash =
            SD_DIGEST(SD_DIGEST_WORDS(hash), SD_DIGEST_WORDS(ahead->data), (uint64_t)ahead->result);
        if (ahead->torn)
            hash = join(hash, hash_content(orderer, &ahead->before->content));
    }
    for (size_t i = 0; i < tree->descriptor_count; i++)
        sd_digest_add(&hash, hash_descriptor(orderer, &order->reference, &tree->descriptors[i]));
    order->hash = hash;
    SD_EACH(known, orderer->found) {
        if (XXH128_isEqual(known->hash, hash))
            return;
    }
    SD_PUSH(orderer->found, *order);
}

static struct sd_orders *finish(struct sd_orderer *orderer, struct sd_orders orders)
{
    orders.items = SD_KEEP(orderer->arena, orderer->found);
    orders.count = orderer->found.count;
    orders.allowed = (struct sd_allowed){0};
    orders.hash = (XXH128_hash_t){0};
    SD_EACH(order, orders)
        sd_digest_add(&orders.hash, fold(order->hash, 0));
    orderer->found.count = 0;
    return sd_arena_copy(orderer->arena, &orders, sizeof orders);
}

struct sd_orders *sd_orders_start(struct sd_orderer *orderer, const struct sd_oracle *oracle,
                                  const struct sd_reference *start, struct sd_arena *arena)
{
    orderer->oracle = oracle;
    orderer->arena = arena;
    orderer->known.count = orderer->content_hashes.count = 0;
    sd_digest_map_clear(&orderer->by_history);
    sd_digest_map_clear(&orderer->by_pages);
    add_order(orderer, &(struct sd_order){.reference = *start,
                                          .tree_hash = hash_view(orderer, &start->view)});
    return finish(orderer, (struct sd_orders){0});
}

void sd_orderer_free(struct sd_orderer *orderer)
{
    free(orderer->known.items);
    free(orderer->content_hashes.items);
    free(orderer->found.items);
    sd_digest_map_free(&orderer->by_history);
    sd_digest_map_free(&orderer->by_pages);
}

static XXH128_hash_t hash_read(const struct sd_content *content, uint64_t offset, size_t size)
{
    uint8_t *bytes = sd_alloc(size);
    sd_content_read(content, offset, bytes, size);
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    free(bytes);
    return hash;
}

/* A change to a file shows that the step before it had finished there. */
static void note_tearing(struct sd_order *order, const struct sd_tree *before, uint32_t node,
                         bool tears, size_t client)
{
    const struct sd_content *old = &before->nodes[node].content;
    const struct sd_content *new = &order->reference.tree.nodes[node].content;
    if (old->pages == new->pages && old->size == new->size)
        return;
    for (size_t other = 0; other < SD_CLIENT_LIMIT; other++)
        order->ahead[other].torn =
            order->ahead[other].torn == node + 1 ? 0 : order->ahead[other].torn;
    order->ahead[client].torn = tears ? node + 1 : 0;
    order->ahead[client].before = &before->nodes[node];
}

/* A synchronous write is visible before it is durable. With `stops_short`, the order holds only
 * that first half, with which the step can never return. */
static void extend(struct sd_orderer *orderer, struct sd_order order,
                   const struct sd_client_step *next, bool stops_short)
{
    const struct sd_contract *contract = orderer->oracle->contract;
    struct sd_reference *reference = &order.reference;
    struct sd_ahead *ahead = &order.ahead[next->client];
    struct sd_call step = next->step;
    struct sd_tree before = reference->tree;
    struct sd_tree tree = before;
    const struct sd_descriptor *file =
        sd_call_uses_descriptor(&step) ? sd_tree_descriptor(&before, step.descriptor) : NULL;
    bool writes = sd_op_is(step.op, SD_WRITES_BYTES);
    if (!stops_short && writes && file && file->flags & SUNDEW_O_SYNC &&
        (contract->is_unordered || contract->deferred[step.op]))
        extend(orderer, order, next, true);
    *ahead = (struct sd_ahead){
        .result = sd_oracle_predict(orderer->oracle, &tree, &step, orderer->arena)};
    order.applied |= 1U << next->client;
    if (sd_op_is(step.op, SD_READS_BYTES) && file && ahead->result > 0)
        ahead->data =
            hash_read(sd_uncommitted_content(&before, file), step.offset, (size_t)ahead->result);
    /* A port may refuse a write that would cross its limit, instead of shortening it. */
    if (writes && ahead->result > 0 && (uint64_t)ahead->result < step.length) {
        struct sd_order refused = order;
        refused.ahead[next->client].result = -EFBIG;
        add_order(orderer, &refused);
    }
    ahead->result = stops_short ? INT64_MIN : ahead->result;
    sd_reference_advance(reference, contract, &tree, &step, sd_step_succeeded(&step, ahead->result),
                         orderer->arena);
    if (reference->changed)
        order.tree_hash = hash_view(orderer, &reference->view);
    if (reference->after.count == 1)
        order.past = order.tree_hash;
    else if (reference->changed || reference->obliges)
        order.past = SD_DIGEST(SD_DIGEST_WORDS(order.past), SD_DIGEST_WORDS(order.tree_hash),
                               step.stamp, file ? file->node : SD_NO_NODE);
    const struct sd_descriptor *changed =
        step.op == SD_OPEN ? sd_tree_descriptor(&tree, step.descriptor) : file;
    if (changed && changed->node < before.node_count)
        note_tearing(&order, &before, changed->node,
                     contract->tears[step.op] && reference->after.count == 1, next->client);
    add_order(orderer, &order);
}

static void begin_step(struct sd_orderer *orderer, const struct sd_orders *before,
                       struct sd_orders *orders, const struct sd_client_step *step)
{
    orders->running[step->client] = step;
    SD_EACH(order, *before)
        SD_PUSH(orderer->found, *order);
    for (size_t i = 0; i < orderer->found.count && !orders->is_out_of_scope; i++) {
        for (size_t client = 0; client < SD_CLIENT_LIMIT; client++) {
            const struct sd_client_step *next = orders->running[client];
            const struct sd_order *order = &orderer->found.items[i];
            if (!next || order->applied >> client & 1 || (i < before->count && next != step))
                continue;
            if (orderer->found.count < SD_ORDER_LIMIT &&
                sd_oracle_admits(orderer->oracle, &order->reference, &next->step))
                extend(orderer, *order, next, false);
            else
                orders->is_out_of_scope = true;
        }
    }
}

static void end_step(struct sd_orderer *orderer, const struct sd_orders *before,
                     struct sd_orders *orders, const struct sd_history_entry *history_entry)
{
    size_t client = history_entry->step->client;
    orders->running[client] = NULL;
    SD_EACH(known, *before) {
        const struct sd_ahead *ahead = &known->ahead[client];
        if (!(known->applied >> client & 1) || ahead->result != history_entry->result ||
            !XXH128_isEqual(ahead->data, history_entry->data))
            continue;
        struct sd_order order = *known;
        order.applied &= ~(1U << client);
        order.ahead[client] = (struct sd_ahead){0};
        add_order(orderer, &order);
    }
}

struct sd_orders *sd_orders_after(struct sd_orderer *orderer, const struct sd_orders *before,
                                  const struct sd_history_entry *history_entry)
{
    uint32_t position = sd_digest_map_get(&orderer->by_history, history_entry->hash);
    if (position)
        return orderer->known.items[position - 1];
    struct sd_orders orders = *before;
    if (history_entry->is_return)
        end_step(orderer, before, &orders, history_entry);
    else
        begin_step(orderer, before, &orders, history_entry->step);
    SD_PUSH(orderer->known, finish(orderer, orders));
    sd_digest_map_put(&orderer->by_history, history_entry->hash, (uint32_t)orderer->known.count);
    return SD_LAST(orderer->known);
}

/* The order's tree without what may have torn. Empty if nothing may have. */
static struct sd_view untorn(const struct sd_order *order, struct sd_arena *arena)
{
    struct sd_tree tree = order->reference.tree;
    struct sd_view view = {0};
    for (const struct sd_ahead *ahead = order->ahead; ahead < order->ahead + SD_CLIENT_LIMIT;
         ahead++) {
        if (!ahead->torn)
            continue;
        tree.nodes = sd_arena_copy(arena, tree.nodes, tree.node_count * sizeof *tree.nodes);
        struct sd_node *node = &tree.nodes[ahead->torn - 1];
        node->content = ahead->before->content;
        node->attributes.mtime = ahead->before->attributes.mtime;
        node->attributes.ctime = ahead->before->attributes.ctime;
        sd_tree_view(&tree, arena, &view);
    }
    return view;
}

struct sd_allowed sd_orders_allowed(struct sd_orderer *orderer, struct sd_orders *orders)
{
    if (orderer->oracle->contract->is_unordered)
        return orders->items[orders->count - 1].reference.after;
    if (orders->allowed.count > 0)
        return orders->allowed;
    SD_VEC(struct sd_expected) trees = {0};
    struct sd_digest_map listed = {0};
    SD_EACH(order, *orders) {
        SD_EACH(tree, order->reference.after) {
            struct sd_expected expected = *tree;
            expected.torn_from = order->reference.after.count == 1 ? untorn(order, orderer->arena)
                                                                   : expected.torn_from;
            if (!sd_digest_map_put(&listed,
                                   join(hash_view(orderer, &expected.view),
                                        hash_view(orderer, &expected.torn_from)),
                                   1))
                SD_PUSH(trees, expected);
        }
    }
    orders->allowed =
        (struct sd_allowed){.items = SD_KEEP(orderer->arena, trees), .count = trees.count};
    free(trees.items);
    sd_digest_map_free(&listed);
    return orders->allowed;
}

struct sd_problem sd_orders_judge(struct sd_orderer *orderer, struct sd_orders *orders,
                                  const struct sd_outcome *outcome, struct sd_space *space,
                                  bool *is_partial, struct sd_arena *arena)
{
    const struct sd_oracle *oracle = orderer->oracle;
    enum sd_kind kind = SD_DURABILITY;
    for (size_t client = 0; client < SD_CLIENT_LIMIT; client++)
        kind = orders->running[client] ? SD_ATOMICITY : kind;
    if (!oracle->contract->is_unordered || outcome->early.kind)
        return sd_oracle_judge(oracle, outcome, sd_orders_allowed(orderer, orders), NULL, kind,
                               space, arena);

    /* Histories cannot be merged. First, one of them may allow every state. */
    size_t mark = space ? sd_space_mark(space) : 0;
    struct sd_problem problem = {0};
    for (size_t i = orders->count; i-- > 0;) {
        const struct sd_reference *reference = &orders->items[i].reference;
        problem = sd_oracle_judge(oracle, outcome, reference->after, &reference->paths, kind, space,
                                  arena);
        if (problem.kind != kind)
            return problem;
        if (space)
            sd_space_undo(space, mark);
    }
    /* Otherwise each narrows the states to some that it rules out. */
    SD_EACH(order, *orders) {
        problem = sd_oracle_judge(oracle, outcome, order->reference.after, &order->reference.paths,
                                  kind, space, arena);
        if (problem.kind != kind && space) {
            sd_space_undo(space, mark);
            *is_partial = true;
            break;
        }
    }
    return problem;
}
