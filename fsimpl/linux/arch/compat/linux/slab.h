/* What kmalloc adds to a module's request, to round it up, is poisoned, so that an overrun is
 * found. The kernel's own objects are left alone, since it uses that room, and reads strings by
 * words. */
#include_next <linux/slab.h>

#ifndef _LINUX_SUNDEW_SLAB_H
#define _LINUX_SUNDEW_SLAB_H

/* kernel/slab.c. Both return the object, which may be NULL. */
void *linux_guard_slack(void *object, size_t size);
void *linux_open_slack(const void *object);

static inline void *guarded_kmalloc(size_t size, gfp_t flags)
{
    return linux_guard_slack(kmalloc(size, flags), size);
}

static inline void *guarded_kmalloc_array(size_t count, size_t size, gfp_t flags)
{
    return linux_guard_slack(kmalloc_array(count, size, flags), count * size);
}

#undef kmalloc
#undef kzalloc
#undef kmalloc_array
#undef kcalloc
#define kmalloc(size, flags) guarded_kmalloc(size, flags)
#define kzalloc(size, flags) guarded_kmalloc(size, (flags) | __GFP_ZERO)
#define kmalloc_array(count, size, flags) guarded_kmalloc_array(count, size, flags)
#define kcalloc(count, size, flags) guarded_kmalloc_array(count, size, (flags) | __GFP_ZERO)

/* These may use the whole object, or tell the caller that it may. */
static inline void *opening_krealloc(const void *object, size_t size, gfp_t flags)
{
    return krealloc(linux_open_slack(object), size, flags);
}

static inline void *opening_krealloc_array(void *object, size_t count, size_t size, gfp_t flags)
{
    return krealloc_array(linux_open_slack(object), count, size, flags);
}

#undef krealloc
#undef krealloc_array
#define krealloc(object, size, flags) opening_krealloc(object, size, flags)
#define krealloc_array(object, count, size, flags)                                                 \
    opening_krealloc_array(object, count, size, flags)
#define ksize(object) ksize(linux_open_slack(object))
#define kfree_sensitive(object) kfree_sensitive(linux_open_slack(object))

#endif
