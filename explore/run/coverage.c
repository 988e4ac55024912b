#include "explore/run/coverage.h"

#include "sim/machine/memory.h"

#include <string.h>

struct mention {
    struct sd_source_line source;
    bool reached;
};

void sd_coverage_gather(const struct sd_port *port, bool *reached)
{
    SD_EACH(block, port->image.blocks) {
        if (block->flag && *sd_address(SD_IMAGE_START + block->flag))
            reached[block - port->image.blocks.items] = true;
    }
}

static int compare_mentions(const void *a, const void *b)
{
    return sd_source_compare(&((const struct mention *)a)->source,
                             &((const struct mention *)b)->source);
}

static void add_file(const struct mention *mentions, size_t count, struct sd_arena *arena,
                     struct sd_report *report)
{
    struct sd_covered_file file = {.path = sd_printable(arena, mentions->source.path),
                                   .items = SD_NEW(arena, struct sd_covered_line, count)};
    for (const struct mention *mention = mentions; mention < mentions + count; mention++) {
        if (file.count == 0 || SD_LAST(file).line != mention->source.line)
            file.items[file.count++].line = mention->source.line;
        file.reached += mention->reached && !SD_LAST(file).reached;
        SD_LAST(file).reached |= mention->reached;
    }
    SD_PUSH(report->coverage, file);
}

void sd_coverage_report(struct sd_port *port, const bool *reached, struct sd_arena *arena,
                        struct sd_report *report)
{
    SD_VEC(struct mention) mentions = {0};
    const struct sd_sources *sources = sd_port_sources(port);
    SD_EACH(row, *sources) {
        const struct sd_code_block *code = sd_image_block(&port->image, row->address);
        if (code && code->flag && row->source.path)
            SD_PUSH(mentions,
                    (struct mention){row->source, reached[code - port->image.blocks.items]});
    }
    if (mentions.count > 0)
        qsort(mentions.items, mentions.count, sizeof *mentions.items, compare_mentions);
    for (size_t first = 0, end; first < mentions.count; first = end) {
        const char *path = mentions.items[first].source.path;
        for (end = first;
             end < mentions.count && strcmp(mentions.items[end].source.path, path) == 0;)
            end++;
        add_file(mentions.items + first, end - first, arena, report);
    }
    free(mentions.items);
}
