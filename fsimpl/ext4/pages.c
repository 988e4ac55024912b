/* fsimpl/ext4/pages.c: the page cache. It keeps a page only until its writeback has finished,
 * since reading the device again gives the same bytes. */
#include "ext4.h"

enum {
    PAGE_LIMIT = (128 << 20) / BLOCK_SIZE,
    FIRST_CAPACITY = 4,
};

/* The inodes that have pages, in the order in which they got their first. */
static DEFINE_SPINLOCK(list_lock);
static struct inode *oldest;
static struct inode *newest;
static uint32_t total;

static DECLARE_WAIT_QUEUE_HEAD(wait_visitors);

bool pages_over_limit(void)
{
    spin_lock(&list_lock);
    bool is_over = total > PAGE_LIMIT;
    spin_unlock(&list_lock);
    return is_over;
}

static bool is_listed(const struct inode *inode)
{
    return inode->has_pages || inode->visitors > 0;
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

static void set_page_count(struct inode *inode, uint32_t count)
{
    if (count == inode->page_count)
        return;
    spin_lock(&list_lock);
    if (!is_listed(inode))
        enlist(inode);
    total += count - inode->page_count;
    inode->has_pages = count > 0;
    if (!is_listed(inode))
        delist(inode);
    spin_unlock(&list_lock);
    inode->page_count = count;
}

/* A visitor keeps the inode alive, and its own place in the list. */
void pages_visit_inodes(void (*visit)(struct inode *inode))
{
    spin_lock(&list_lock);
    for (struct inode *inode = oldest; inode; inode = inode->newer) {
        inode->visitors++;
        spin_unlock(&list_lock);
        visit(inode);
        spin_lock(&list_lock);
        inode->visitors--;
        if (!is_listed(inode)) {
            delist(inode);
            wake_up_all(&wait_visitors);
        }
    }
    spin_unlock(&list_lock);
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

struct page *page_from(const struct inode *inode, uint32_t index)
{
    uint32_t at = position_of(inode, index);
    return at < inode->page_count ? inode->pages[at] : NULL;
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
    set_page_count(inode, inode->page_count + 1);
    return page;
}

void pages_drop_from(struct inode *inode, uint32_t first)
{
    uint32_t kept = position_of(inode, first);
    uint32_t delayed = 0;
    for (uint32_t i = kept; i < inode->page_count; i++) {
        delayed += inode->pages[i]->delayed;
        free(inode->pages[i]);
    }
    blocks_unreserve(delayed);
    set_page_count(inode, kept);
}

void pages_evict(struct inode *inode)
{
    down_write(&inode->data_sem);
    pages_drop_from(inode, 0);
    up_write(&inode->data_sem);

    spin_lock(&list_lock);
    while (inode->visitors > 0)
        sundew_wait_unlocked(&wait_visitors, &list_lock, false);
    spin_unlock(&list_lock);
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
    set_page_count(inode, kept);
}
