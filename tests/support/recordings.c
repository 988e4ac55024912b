#include "tests/support/recordings.h"

static void add(struct sd_program *program, struct sd_call call)
{
    if (call.op == SD_WRITE) {
        uint8_t *data = sd_arena_take(&test_arena, call.length);
        /* Some writes store zeros, and some what is there already. */
        memset(data, (int)(program->calls.count % 5), call.length);
        call.data = data;
    }
    sd_program_add(program, call, "test");
    SD_LAST(program->calls).continues = false;
}

static struct sd_call parse(const char *text)
{
    struct sd_words words = {0};
    struct sd_call call;
    assert_ok(sd_split_words(text, &test_arena, &words, &test_error));
    assert_ok(sd_call_parse(&words, &call, &test_error));
    free(words.items);
    return call;
}

static void add_all(struct sd_program *program, const char *calls)
{
    for (char *rest = sd_arena_string(&test_arena, calls); rest;)
        add(program, parse(strsep(&rest, ";")));
}

static struct sd_program set_up(void)
{
    struct sd_program program = {.command = "test", .threshold = 1};
    add_all(&program, "mkdir /d; creat /a; write /a 0 1024; creat /d/b; write /d/b 0 700; remount");
    program.setup_count = program.calls.count;
    return program;
}

static struct sd_program keep(struct sd_program program)
{
    struct sd_recorded *calls = program.calls.items;
    program.calls.items = SD_KEEP(&test_arena, program.calls);
    free(calls);
    return program;
}

struct sd_program recording_of(const char *calls)
{
    struct sd_program program = set_up();
    add_all(&program, calls);
    return keep(program);
}

static const char *random_path(uint64_t *seed)
{
    static const char *const paths[] = {"/a", "/a", "/d/b", "/d", "/e", "/d/e", "/e/a", "/e/e"};
    return paths[random_below(seed, SD_COUNT(paths))];
}

static uint64_t random_size(uint64_t *seed)
{
    static const uint64_t sizes[] = {0, 1, 100, 512, 600, 700, 1023, 1024};
    return sizes[random_below(seed, SD_COUNT(sizes))];
}

static struct sd_call random_call(uint64_t *seed, enum call_mix mix)
{
    static const enum sd_op ops[] = {SD_MKDIR,     SD_MKDIR,  SD_RMDIR,     SD_UNLINK,
                                     SD_LINK,      SD_RENAME, SD_RENAME,    SD_RENAME_EXCHANGE,
                                     SD_CREAT,     SD_FSYNC,  SD_FDATASYNC, SD_WRITE,
                                     SD_WRITE,     SD_WRITE,  SD_TRUNCATE,  SD_TRUNCATE,
                                     SD_FALLOCATE, SD_CHMOD,  SD_FDATASYNC};
    enum {
        FIRST_ON_DATA = 8,
        LAST_ON_NAMES = 9
    };
    uint32_t first = mix == MOSTLY_DATA ? FIRST_ON_DATA : 0;
    uint32_t end = mix == MOSTLY_NAMES ? LAST_ON_NAMES + 1 : SD_COUNT(ops);
    struct sd_call call = {.op = ops[first + random_below(seed, end - first)],
                           .path = random_path(seed)};
    if (call.op == SD_LINK || call.op == SD_RENAME || call.op == SD_RENAME_EXCHANGE)
        call.new_path = random_path(seed);
    if (sd_op_is(call.op, SD_SYNCS_FILE) && random_below(seed, 2))
        call.flags = mix == MOSTLY_NAMES ? 0 : SD_RANGED;
    else if (sd_op_is(call.op, SD_SYNCS_FILE) && random_below(seed, 4) == 0)
        call.path = "/";
    if (call.op == SD_WRITE || call.op == SD_FALLOCATE || call.flags & SD_RANGED) {
        call.offset = random_size(seed);
        call.length = random_size(seed);
        call.length += call.length == 0;
    }
    if (call.op == SD_TRUNCATE)
        call.length = 2 * random_size(seed);
    if (call.op == SD_CHMOD)
        call.length = random_below(seed, 2) ? 0700 : SD_FILE_MODE;
    return random_below(seed, 200) ? call : (struct sd_call){.op = SD_SYNC};
}

static bool succeeds(struct sd_tree tree, struct sd_call call)
{
    static const uint8_t data[TINY_FILE_LIMIT];
    struct sd_call steps[SD_STEP_LIMIT];
    struct sd_place place;
    call.data = data;
    if (call.flags & SD_RANGED && (sd_tree_resolve(&tree, call.path, false, &place) != 0 ||
                                   tree.nodes[place.node].attributes.type != SUNDEW_FILE))
        return false;
    for (size_t i = 0, count = sd_call_steps(&call, steps); i < count; i++) {
        const struct sd_call step = sd_tree_complete(&tree, &steps[i]);
        if (sd_tree_apply(&tree, &step, &test_arena) < 0)
            return false;
    }
    return true;
}

struct sd_program random_recording(uint64_t *seed, size_t count, enum call_mix mix)
{
    struct sd_program program = set_up();
    struct sd_tree tree;
    sd_tree_init(&tree, &(struct sundew_config){0}, &test_arena);
    SD_EACH(recorded, program.calls)
        sd_program_apply(&tree, &recorded->call, &test_arena);
    while (program.calls.count < program.setup_count + count) {
        const struct sd_call call = random_call(seed, mix);
        if (!succeeds(tree, call))
            continue;
        add(&program, call);
        sd_program_apply(&tree, &SD_LAST(program.calls).call, &test_arena);
    }
    return keep(program);
}

const char *recording_text(const struct sd_program *program)
{
    struct sd_text text = {0};
    SD_EACH(recorded, program->calls) {
        sd_text_add(&text, "%s", text.count ? "; " : "");
        sd_call_format(&text, &recorded->call);
    }
    return sd_text_finish(&text, &test_arena);
}

XXH128_hash_t digest_view(const struct sd_view *view)
{
    XXH128_hash_t digest = {0};
    SD_EACH(entry, *view) {
        uint8_t *bytes = sd_alloc(entry->content.size + 1);
        sd_content_read(&entry->content, 0, bytes, entry->content.size);
        XXH128_hash_t path = sd_digest_string(entry->path);
        XXH128_hash_t content = XXH3_128bits(bytes, entry->content.size);
        digest = SD_DIGEST(SD_DIGEST_WORDS(digest), SD_DIGEST_WORDS(path), SD_DIGEST_WORDS(content),
                           entry->attributes.type, entry->attributes.mode, entry->first_link);
        free(bytes);
    }
    return digest;
}

XXH128_hash_t digest_tree(const struct sd_tree *tree, struct sd_arena *arena)
{
    struct sd_view view = {SD_NEW(arena, struct sd_entry, tree->name_count + 1), 1};
    view.items[0] = (struct sd_entry){
        .path = "/", .inode = SD_ROOT_NODE + 1, .attributes = tree->nodes[SD_ROOT_NODE].attributes};
    for (size_t i = 0; i < view.count; i++) {
        for (size_t j = 0; j < tree->name_count; j++) {
            const struct sd_name *name = &tree->names[j];
            if (name->directory + UINT64_C(1) != view.items[i].inode)
                continue;
            view.items[view.count++] =
                (struct sd_entry){.path = sd_path_join(arena, view.items[i].path, name->text),
                                  .inode = name->node + UINT64_C(1),
                                  .attributes = tree->nodes[name->node].attributes,
                                  .content = tree->nodes[name->node].content};
        }
    }
    sd_view_finish(&view);
    return digest_view(&view);
}

/* A tree in which every file has a name and the largest size hides nothing. */
struct sd_posix_variables list_all_variables(struct sd_posix *posix)
{
    struct sd_live_node *nodes = sd_alloc(posix->changes->nodes.count * sizeof *nodes);
    struct sd_posix_variables variables = {0};
    for (size_t node = 0; node < posix->changes->nodes.count; node++)
        nodes[node] = (struct sd_live_node){.attributes.links = 1, .size = TINY_FILE_LIMIT};
    sd_posix_list_read(posix, &(struct sd_live_tree){.nodes = nodes},
                       &(struct sd_looks){.is_everything = true}, &variables);
    free(nodes);
    return variables;
}
