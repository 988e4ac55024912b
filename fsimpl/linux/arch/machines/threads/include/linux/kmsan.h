#ifndef _SUNDEW_KMSAN_H
#define _SUNDEW_KMSAN_H

#include_next <linux/kmsan.h>

/* Every allocator passes these, whatever its entry points are called in this version. */
struct kmem_cache;
void races_forget_object(struct kmem_cache *cache, void *object);
void races_forget_pages(struct page *page, unsigned int order);

#define kmsan_slab_alloc(cache, object, flags) races_forget_object(cache, object)
#define kmsan_alloc_page(page, order, flags) races_forget_pages(page, order)

#endif
