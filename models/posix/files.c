#include "models/posix/files.h"

#include <assert.h>
#include <string.h>

enum {
    SECTORS_A_PAGE = SD_PAGE / SD_SECTOR,
    SECTOR_OVERHEAD = 128 /* Bytes, about, that one takes besides its copies. */
};

struct version_copy {
    struct sd_sector_mask unwritten; /* First, so that freeing it frees all. */
    uint8_t bytes[SD_SECTOR];
};

/* ---- The count of states ---- */

static void count_variable(struct sd_posix *posix, uint64_t options, bool is_added)
{
    if (options < 2)
        return;
    size_t place = sd_map_get(&posix->factor_index, options);
    if (place == 0 || place > posix->factors.count ||
        posix->factors.items[place - 1].options != options) {
        assert(is_added);
        SD_PUSH(posix->factors, (struct sd_factor){.options = options});
        place = posix->factors.count;
        sd_map_put(&posix->factor_index, options, (uint32_t)place);
    }
    struct sd_factor *factor = &posix->factors.items[place - 1];
    factor->count = is_added ? factor->count + 1 : factor->count - 1;
    if (factor->count > 0)
        return;
    *factor = posix->factors.items[--posix->factors.count];
    sd_map_put(&posix->factor_index, factor->options, (uint32_t)place);
}

static void recount(struct sd_posix *posix, uint64_t before, uint64_t after)
{
    count_variable(posix, before, false);
    count_variable(posix, after, true);
}

/* ---- Sectors ---- */

static void mark_bytes(struct sd_sector_mask *mask, size_t start, size_t end, bool value)
{
    for (size_t length; start < end; start += length) {
        length = sd_until_boundary(start, end - start, SD_LINE);
        uint64_t bits = sd_line_mask(start, length);
        uint64_t *word = &mask->words[start / SD_LINE];
        *word = value ? *word | bits : *word & ~bits;
    }
}

static struct sd_sector_mask unwritten_at(const struct sd_pending_sector *sector, uint32_t version)
{
    struct sd_sector_mask mask = {0};
    if (version == 0)
        mark_bytes(&mask, sector->fresh_from, SD_SECTOR, true);
    else if (sector->items[version - 1].unwritten)
        mask = *sector->items[version - 1].unwritten;
    else if (sector->items[version - 1].is_cleared)
        mark_bytes(&mask, 0, SD_SECTOR, true);
    return mask;
}

void sd_sector_read(const struct sd_posix *posix, uint32_t node,
                    const struct sd_pending_sector *sector, uint32_t version, bool has_junk,
                    uint8_t bytes[SD_SECTOR])
{
    static const uint8_t junk[] = {0xa5, 0xde, 0x5a, 0xad, 0xc3, 0x3c, 0x96};
    uint64_t offset = sector->index * SD_SECTOR;
    memcpy(bytes,
           version ? sector->items[version - 1].bytes
                   : sd_live_tree_bytes(&posix->oldest, node, offset),
           SD_SECTOR);
    if (!has_junk)
        return;
    const struct sd_sector_mask then = unwritten_at(sector, version);
    const struct sd_sector_mask now = unwritten_at(sector, sector->count);
    for (size_t i = 0; i < SD_SECTOR; i++) {
        if ((then.words[i / SD_LINE] & ~now.words[i / SD_LINE]) >> i % SD_LINE & 1)
            bytes[i] = junk[(offset + i) % sizeof junk]; /* POSIX5 */
    }
}

uint32_t sd_sector_version_before(const struct sd_pending_sector *sector, size_t call)
{
    uint32_t low = 0;
    for (uint32_t high = sector->count; low < high;) {
        uint32_t middle = (low + high) / 2;
        const struct sd_sector_version *version = &sector->items[middle];
        if (version->call < call || (version->call == call && version->is_cleared))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct sd_pending_sector *sd_file_sector(const struct sd_pending_file *file, uint64_t index)
{
    size_t place = sd_map_get(&file->positions, index);
    if (place == 0 || place > file->sectors.count || file->sectors.items[place - 1].index != index)
        return NULL;
    return &file->sectors.items[place - 1];
}

void sd_files_allocate(struct sd_pending_file *file, uint64_t start, uint64_t end)
{
    size_t known = file->allocated.count;
    if (sd_page_count(end) > known) {
        SD_RESIZE(file->allocated, sd_page_count(end));
        memset(file->allocated.items + known, 0, file->allocated.count - known);
    }
    for (uint64_t index = start / SD_SECTOR; start < end && index * SD_SECTOR < end; index++)
        file->allocated.items[index / SECTORS_A_PAGE] |= (uint8_t)(1U << index % SECTORS_A_PAGE);
}

static bool is_allocated(const struct sd_pending_file *file, uint64_t index)
{
    return index / SECTORS_A_PAGE < file->allocated.count &&
           file->allocated.items[index / SECTORS_A_PAGE] >> index % SECTORS_A_PAGE & 1;
}

static struct sd_pending_sector durable_sector(const struct sd_pending_file *file, uint64_t index)
{
    struct sd_pending_sector sector = {.index = index};
    if (is_allocated(file, index) && file->durable_size > index * SD_SECTOR)
        sector.fresh_from =
            (uint32_t)SD_MIN(file->durable_size - index * SD_SECTOR, (uint64_t)SD_SECTOR);
    return sector;
}

static void add_version(struct sd_posix *posix, struct sd_pending_file *file,
                        struct sd_pending_sector sector, struct sd_sector_version version,
                        bool writes_fresh_bytes)
{
    uint64_t options = sd_sector_options(&sector);
    if ((sector.count & (sector.count - 1)) == 0)
        sector.items =
            sd_realloc(sector.items, SD_MAX(2 * (size_t)sector.count, 1) * sizeof version);
    sector.items[sector.count++] = version;
    sector.junk_count = writes_fresh_bytes ? sector.count : sector.junk_count;
    recount(posix, options, sd_sector_options(&sector));
    posix->held += SECTOR_OVERHEAD + (version.unwritten ? sizeof(struct version_copy) : 0);
    if (sector.count > 1) {
        *sd_file_sector(file, sector.index) = sector;
        return;
    }
    SD_PUSH(file->sectors, sector);
    sd_map_put(&file->positions, sector.index, (uint32_t)file->sectors.count);
}

/* The part of a range that lies in the sector, from its start. */
static size_t within(uint64_t index, uint64_t offset)
{
    return SD_MIN(offset - SD_MIN(offset, index * SD_SECTOR), (uint64_t)SD_SECTOR);
}

/* A call zeroes from `gap` to `start`, as the file grows, and writes from there to `end`. */
struct edit {
    uint32_t call;
    uint32_t node;
    uint64_t old_size;
    uint64_t gap;
    uint64_t start;
    uint64_t end;
    const uint8_t *data;
};

static struct sd_pending_sector sector_at(const struct sd_pending_file *file, uint64_t index)
{
    const struct sd_pending_sector *known = sd_file_sector(file, index);
    return known ? *known : durable_sector(file, index);
}

static void keep_copy(struct sd_sector_version *version, const struct version_copy *copy)
{
    struct version_copy *kept = memcpy(sd_realloc(NULL, sizeof *copy), copy, sizeof *copy);
    version->bytes = kept->bytes;
    version->unwritten = &kept->unwritten;
}

/* POSIX5. A truncation makes no versions, so that it costs nothing. The write that goes where it
 * has cut bytes off makes one without them. Returns whether the edit is such a write. */
static bool clear_sector(struct sd_posix *posix, const struct edit *edit,
                         struct sd_pending_sector sector, const uint8_t *old)
{
    static const uint8_t zeros[SD_SECTOR];
    size_t cut = within(sector.index, edit->old_size);
    size_t start = SD_MAX(cut, within(sector.index, edit->start));
    size_t end = within(sector.index, edit->end);
    const struct sd_sector_mask unwritten = unwritten_at(&sector, sector.count);
    struct sd_sector_mask fresh = unwritten;
    mark_bytes(&fresh, start, end, true);
    if (memcmp(&unwritten, &fresh, sizeof fresh) == 0)
        return false;
    struct sd_sector_version version = {.call = edit->call, .is_cleared = true, .bytes = zeros};
    if (end - start < SD_SECTOR) {
        struct version_copy copy = {.unwritten = fresh};
        memcpy(copy.bytes, old, cut);
        keep_copy(&version, &copy);
    }
    add_version(posix, &posix->files[edit->node], sector, version, false);
    return true;
}

/* POSIX2. A call that leaves the sector as it is makes no version. */
static void edit_sector(struct sd_posix *posix, const struct edit *edit, uint64_t index)
{
    struct sd_pending_file *file = &posix->files[edit->node];
    struct sd_pending_sector sector = sector_at(file, index);
    const uint8_t *old = sd_live_tree_bytes(&posix->newest, edit->node, index * SD_SECTOR);
    size_t gap = within(index, edit->gap);
    size_t start = within(index, edit->start);
    size_t end = within(index, edit->end);
    const struct sd_sector_mask unwritten = unwritten_at(&sector, sector.count);
    struct version_copy copy = {.unwritten = unwritten};
    struct sd_sector_version version = {.call = edit->call, .bytes = copy.bytes};
    const uint8_t *data =
        start < end ? edit->data + (index * SD_SECTOR + start - edit->start) : copy.bytes;
    mark_bytes(&copy.unwritten, start, end, false);
    if (end - start == SD_SECTOR) {
        version.bytes = data;
    } else {
        memcpy(copy.bytes, old, SD_SECTOR);
        memset(copy.bytes + gap, 0, start - gap);
        memmove(copy.bytes + start, data, end - start);
    }
    bool writes_fresh_bytes = memcmp(&unwritten, &copy.unwritten, sizeof unwritten) != 0;
    if (clear_sector(posix, edit, sector, old)) {
        sector = sector_at(file, index);
        writes_fresh_bytes = true;
    }
    if (!writes_fresh_bytes && memcmp(old, version.bytes, SD_SECTOR) == 0)
        return;
    if (version.bytes == copy.bytes)
        keep_copy(&version, &copy);
    add_version(posix, file, sector, version, writes_fresh_bytes);
}

/* Another sector takes its place. */
static void remove_sector(struct sd_posix *posix, struct sd_pending_file *file,
                          struct sd_pending_sector *sector)
{
    recount(posix, sd_sector_options(sector), 1);
    SD_EACH(version, *sector) {
        posix->held -= SECTOR_OVERHEAD + (version->unwritten ? sizeof(struct version_copy) : 0);
        free(version->unwritten);
    }
    free(sector->items);
    *sector = file->sectors.items[--file->sectors.count];
    if (sector < file->sectors.items + file->sectors.count)
        sd_map_put(&file->positions, sector->index, (uint32_t)(sector - file->sectors.items) + 1);
}

/* ---- Changes ---- */

bool sd_file_is_dirty(const struct sd_pending_file *file)
{
    return file->sectors.count > 0 || file->sizes.count > 0 || file->modes.count > 0;
}

static void list_dirty(struct sd_posix *posix, uint32_t node, size_t call)
{
    struct sd_pending_file *file = &posix->files[node];
    posix->is_pending[call] = true;
    if (!file->is_listed)
        SD_PUSH(posix->dirty, node);
    file->is_listed = true;
}

static void add_size(struct sd_pending_file *file, uint64_t size)
{
    if (sd_map_put(&file->known_sizes, size, 1))
        return;
    file->least_size = file->sizes.count > 0 ? SD_MIN(file->least_size, size) : size;
    SD_PUSH(file->sizes, size);
}

/* POSIX4 */
static void add_sizes(struct sd_posix *posix, const struct edit *edit,
                      const struct sd_change *change)
{
    struct sd_pending_file *file = &posix->files[edit->node];
    size_t options = file->sizes.count;
    if (change->size.before == change->size.after)
        return;
    add_size(file, change->size.before);
    uint64_t first = SD_MAX(change->size.before, edit->start) + SD_SECTOR - 1;
    for (uint64_t size = first - first % SD_SECTOR; size < edit->end; size += SD_SECTOR)
        add_size(file, size);
    add_size(file, change->size.after);
    recount(posix, options, file->sizes.count);
}

static void edit_sectors(struct sd_posix *posix, const struct edit *edit)
{
    uint64_t stale_end = SD_MIN(edit->start, posix->newest.nodes[edit->node].extent);
    uint64_t first_written = edit->start < edit->end ? edit->start / SD_SECTOR : UINT64_MAX;
    for (uint64_t index = edit->gap / SD_SECTOR;
         edit->gap < stale_end && index * SD_SECTOR < stale_end && index < first_written; index++)
        edit_sector(posix, edit, index);
    for (uint64_t index = first_written; index != UINT64_MAX && index * SD_SECTOR < edit->end;
         index++)
        edit_sector(posix, edit, index);
}

void sd_files_change_data(struct sd_posix *posix)
{
    size_t index = sd_posix_made(posix);
    const struct sd_call *call = &posix->changes->program->calls.items[index].call;
    const struct sd_change *change = &posix->changes->by_call[index];
    struct sd_pending_file *file = &posix->files[change->node];
    bool writes = change->kind == SD_CHANGES_BYTES;
    struct edit edit = {.call = (uint32_t)index,
                        .node = change->node,
                        .old_size = change->size.before,
                        .start = writes ? call->offset : change->size.after,
                        .end = writes ? call->offset + call->length : change->size.after,
                        .data = call->data};
    edit.gap = SD_MIN(change->size.before, edit.start);
    if (call->op == SD_FALLOCATE)
        sd_files_allocate(file, call->offset,
                          SD_MIN(call->offset + call->length, change->size.after));
    if (!file->is_dead && (writes || change->size.before != change->size.after)) {
        edit_sectors(posix, &edit);
        add_sizes(posix, &edit, change);
        SD_PUSH(file->calls, edit.call);
        list_dirty(posix, change->node, index);
    }
    sd_live_tree_seek(&posix->newest, index + 1);
    posix->oldest.nodes[change->node].attributes.mtime =
        posix->newest.nodes[change->node].attributes.mtime;
}

static void add_mode(struct sd_pending_file *file, uint32_t mode)
{
    SD_EACH(known, file->modes) {
        if (*known == mode)
            return;
    }
    SD_PUSH(file->modes, mode);
}

static void drop_modes(struct sd_posix *posix, struct sd_pending_file *file)
{
    recount(posix, file->modes.count, 1);
    file->modes.count = 0;
    if (file->mode_call)
        posix->is_pending[file->mode_call - 1] = false;
    file->mode_call = 0;
}

/* POSIX9. The mode with which a file is created is part of that effect. */
void sd_files_change_mode(struct sd_posix *posix)
{
    size_t index = sd_posix_made(posix);
    uint32_t node = posix->changes->by_call[index].node;
    struct sd_pending_file *file = &posix->files[node];
    uint32_t before = posix->newest.nodes[node].attributes.mode;
    sd_live_tree_seek(&posix->newest, index + 1);
    uint32_t after = posix->newest.nodes[node].attributes.mode;
    if (node != SD_ROOT_NODE && posix->changes->nodes.items[node].call >= posix->system_call) {
        sd_live_tree_set_mode(&posix->oldest, node, after);
        return;
    }
    if (file->is_dead || before == after)
        return;
    size_t options = file->modes.count;
    add_mode(file, before);
    add_mode(file, after);
    recount(posix, options, file->modes.count);
    if (file->mode_call)
        posix->is_pending[file->mode_call - 1] = false;
    file->mode_call = (uint32_t)index + 1;
    list_dirty(posix, node, index);
}

/* ---- Syncs ---- */

static void drop_data(struct sd_posix *posix, struct sd_pending_file *file)
{
    while (file->sectors.count > 0)
        remove_sector(posix, file, &SD_LAST(file->sectors));
    recount(posix, file->sizes.count, 1);
    SD_EACH(call, file->calls)
        posix->is_pending[*call] = false;
    free(file->sectors.items);
    free(file->sizes.items);
    free(file->calls.items);
    sd_map_free(&file->positions);
    sd_map_free(&file->known_sizes);
    *file = (struct sd_pending_file){.modes = file->modes,
                                     .mode_call = file->mode_call,
                                     .durable_size = file->durable_size,
                                     .allocated = file->allocated,
                                     .bindings = file->bindings,
                                     .is_dead = file->is_dead,
                                     .is_listed = file->is_listed};
}

void sd_files_drop(struct sd_posix *posix, uint32_t node)
{
    drop_data(posix, &posix->files[node]);
    drop_modes(posix, &posix->files[node]);
}

static void allocate_written(struct sd_pending_file *file, const struct sd_pending_sector *sector)
{
    if (sector->junk_count > 0)
        sd_files_allocate(file, sector->index * SD_SECTOR, (sector->index + 1) * SD_SECTOR);
}

/* POSIX10 */
static void sync_data(struct sd_posix *posix, uint32_t node)
{
    struct sd_pending_file *file = &posix->files[node];
    uint64_t size = posix->newest.nodes[node].size;
    uint64_t copied = UINT64_MAX;
    sd_live_tree_trim(&posix->newest, node);
    SD_EACH(sector, file->sectors) {
        uint64_t page = sector->index / SECTORS_A_PAGE;
        if (page != copied && page * SD_PAGE < size)
            sd_live_tree_copy(&posix->oldest, &posix->newest, node, page * SD_PAGE, SD_PAGE);
        copied = page;
        allocate_written(file, sector);
    }
    sd_live_tree_set_size(&posix->oldest, node, size);
    sd_live_tree_trim(&posix->oldest, node);
    file->durable_size = size;
    if (file->allocated.count >= sd_page_count(size)) {
        file->allocated.count = sd_page_count(size);
        uint64_t last_sectors = (size % SD_PAGE + SD_SECTOR - 1) / SD_SECTOR;
        if (last_sectors > 0)
            SD_LAST(file->allocated) &= (uint8_t)((1U << last_sectors) - 1);
    }
    drop_data(posix, file);
}

static void sync_sector(struct sd_posix *posix, uint32_t node, struct sd_pending_sector *sector)
{
    sd_live_tree_copy(&posix->oldest, &posix->newest, node, sector->index * SD_SECTOR, SD_SECTOR);
    allocate_written(&posix->files[node], sector);
    remove_sector(posix, &posix->files[node], sector);
}

static void require_size(struct sd_posix *posix, uint32_t node, uint64_t least)
{
    struct sd_pending_file *file = &posix->files[node];
    size_t options = file->sizes.count;
    file->durable_size = SD_MAX(file->durable_size, least);
    if (options == 0)
        return;
    file->sizes.count = 0;
    sd_map_clear(&file->known_sizes);
    for (size_t i = 0; i < options; i++) {
        if (file->sizes.items[i] >= least)
            add_size(file, file->sizes.items[i]);
    }
    assert(file->sizes.count > 0); /* The newest is among them. */
    sd_live_tree_set_size(&posix->oldest, node, file->sizes.items[0]);
    recount(posix, options, file->sizes.count);
    if (file->sizes.count == 1) {
        file->sizes.count = 0;
        sd_map_clear(&file->known_sizes);
    }
}

/* POSIX12, POSIX13 */
static void sync_range(struct sd_posix *posix, uint32_t node, uint64_t start, uint64_t end)
{
    struct sd_pending_file *file = &posix->files[node];
    end = SD_MIN(end, posix->newest.nodes[node].size);
    if (start >= end)
        return;
    uint64_t first = start / SD_SECTOR;
    uint64_t count = (end - 1) / SD_SECTOR + 1 - first;
    if (count > file->sectors.count) {
        for (size_t i = file->sectors.count; i-- > 0;) {
            if (file->sectors.items[i].index - first < count)
                sync_sector(posix, node, &file->sectors.items[i]);
        }
    } else {
        for (uint64_t index = first; index < first + count; index++) {
            if (sd_file_sector(file, index))
                sync_sector(posix, node, sd_file_sector(file, index));
        }
    }
    require_size(posix, node, end);
    while (file->calls.count > 0) {
        const struct sd_call *call =
            &posix->changes->program->calls.items[SD_LAST(file->calls)].call;
        if (call->op != SD_WRITE || call->offset < start || call->offset + call->length > end)
            break;
        posix->is_pending[file->calls.items[--file->calls.count]] = false;
    }
}

void sd_files_sync(struct sd_posix *posix, const struct sd_sync *sync)
{
    struct sd_pending_file *file = &posix->files[sync->node];
    if (sync->has_mode) {
        sd_live_tree_set_mode(&posix->oldest, sync->node,
                              posix->newest.nodes[sync->node].attributes.mode);
        drop_modes(posix, file);
    }
    if (file->is_dead || posix->changes->nodes.items[sync->node].type != SUNDEW_FILE)
        return;
    if (sync->reach == SD_SYNC_OF_RANGE)
        sync_range(posix, sync->node, sync->start, sync->end);
    else
        sync_data(posix, sync->node);
}
