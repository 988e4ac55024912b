/* fsimpl/ext4/pages.c: the page cache. It keeps a page only until its writeback has finished,
 * since reading the device again gives the same bytes. */
#include "ext4.h"

enum {
    PAGE_LIMIT = (128 << 20) / BLOCK_SIZE,
    FIRST_CAPACITY = 4,
};

/* The inodes that have pages, in the order in which they got their first. */
static struct inode *oldest;
static struct inode *newest;
static uint32_t total;

struct inode *pages_oldest_inode(void)
{
    return oldest;
}

bool pages_over_limit(void)
{
    return total > PAGE_LIMIT;
}

static void enlist(struct inode *inode)
{
    inode->older = newest;
    inode->newer = NULL;
    *(newest ? &newest->newer : &oldest) = inode;
    newest = inode;
}

static void delist(struct inode *inode)
{
    *(inode->older ? &inode->older->newer : &oldest) = inode->newer;
    *(inode->newer ? &inode->newer->older : &newest) = inode->older;
}

/* The position of the first page whose index is not below this one. */
static uint32_t position_of(const struct inode *inode, uint32_t index)
{
    uint32_t low = 0;
    uint32_t high = inode->page_count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (inode->pages[middle]->index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct page *page_find(const struct inode *inode, uint32_t index)
{
    uint32_t at = position_of(inode, index);
    return at < inode->page_count && inode->pages[at]->index == index ? inode->pages[at] : NULL;
}

struct page *page_add(struct inode *inode, uint32_t index)
{
    if (inode->page_count == inode->page_capacity) {
        inode->page_capacity = MAX(2 * inode->page_capacity, FIRST_CAPACITY);
        inode->pages = reallocarray(inode->pages, inode->page_capacity, sizeof *inode->pages);
    }
    struct page *page = malloc(sizeof *page);
    page->index = index;
    page->state = PAGE_DIRTY;
    page->delayed = false;
    page->ordered = false;

    uint32_t at = position_of(inode, index);
    memmove(&inode->pages[at + 1], &inode->pages[at],
            (inode->page_count - at) * sizeof *inode->pages);
    inode->pages[at] = page;
    if (inode->page_count++ == 0)
        enlist(inode);
    total++;
    return page;
}

static void shorten(struct inode *inode, uint32_t count)
{
    if (count == 0 && inode->page_count > 0)
        delist(inode);
    total -= inode->page_count - count;
    inode->page_count = count;
}

void pages_drop_from(struct inode *inode, uint32_t first)
{
    uint32_t kept = position_of(inode, first);
    for (uint32_t i = kept; i < inode->page_count; i++) {
        if (inode->pages[i]->delayed)
            block_unreserve();
        free(inode->pages[i]);
    }
    shorten(inode, kept);
}

void pages_drop_clean(struct inode *inode)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < inode->page_count; i++) {
        if (inode->pages[i]->state == PAGE_CLEAN)
            free(inode->pages[i]);
        else
            inode->pages[kept++] = inode->pages[i];
    }
    shorten(inode, kept);
}
