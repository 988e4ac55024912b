/* Remembers where each page was dirtied. All writes leave by the same few lines, so the stack of a
 * write says little about what it holds. */
#include <linux/buffer_head.h>
#include <linux/jbd2.h>
#include <linux/mm.h>
#include <linux/pagemap.h>

#include "machine.h"

static struct sundew_stack dirtiers[RAM_SIZE >> PAGE_SHIFT];

const struct sundew_stack *blame_for(struct page *page)
{
    const struct sundew_stack *stack = &dirtiers[page_to_pfn(compound_head(page))];

    return stack->frames[0] ? stack : NULL;
}

static void note(struct page *page)
{
    sundew_capture_stack(&dirtiers[page_to_pfn(compound_head(page))]);
}

void arch_free_page(struct page *page, int order)
{
    struct sundew_stack *stack = &dirtiers[page_to_pfn(page)];

    /* An allocation in bulk passes no hook of its own. */
    races_forget_pages(page, order);
    if (stack->frames[0])
        *stack = (struct sundew_stack){0};
}

/* Weak, since not every port has the journal. */
__weak typeof(jbd2_journal_dirty_metadata) __real_jbd2_journal_dirty_metadata;
int __wrap_jbd2_journal_dirty_metadata(handle_t *handle, struct buffer_head *buffer)
{
    note(buffer->b_page);
    return __real_jbd2_journal_dirty_metadata(handle, buffer);
}

/* The journal dirties a buffer again once it has committed it, which changes none of its bytes. */
typeof(mark_buffer_dirty) __real_mark_buffer_dirty;
void __wrap_mark_buffer_dirty(struct buffer_head *buffer)
{
    struct sundew_stack *stack = &dirtiers[page_to_pfn(compound_head(buffer->b_page))];
    struct sundew_stack before = *stack;

    __real_mark_buffer_dirty(buffer);
    if (buffer_jbd(buffer) && before.frames[0])
        *stack = before;
    else
        sundew_capture_stack(stack);
}

typeof(mark_buffer_dirty_inode) __real_mark_buffer_dirty_inode;
void __wrap_mark_buffer_dirty_inode(struct buffer_head *buffer, struct inode *inode)
{
    __real_mark_buffer_dirty_inode(buffer, inode);
    note(buffer->b_page);
}

/* What fs/buffer.c calls for a file's data. */
typeof(__folio_mark_dirty) __real___folio_mark_dirty;
void __wrap___folio_mark_dirty(struct folio *folio, struct address_space *mapping, int warn)
{
    note(&folio->page);
    __real___folio_mark_dirty(folio, mapping, warn);
}

typeof(folio_mark_dirty) __real_folio_mark_dirty;
bool __wrap_folio_mark_dirty(struct folio *folio)
{
    bool was_clean = __real_folio_mark_dirty(folio);

    note(&folio->page);
    return was_clean;
}
