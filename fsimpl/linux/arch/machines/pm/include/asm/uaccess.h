#ifndef _ASM_SUNDEW_PM_UACCESS_H
#define _ASM_SUNDEW_PM_UACCESS_H

#include <asm/processor.h>

#include <asm-generic/uaccess.h>

/* Each returns how many bytes it has not copied, which is 0. See streaming.c. */
size_t copy_to_nontemporal(void *to, const void *from, size_t size);
size_t copy_from_user_flushcache(void *to, const void __user *from, size_t size);

#define ARCH_HAS_NONTEMPORAL_UACCESS
#define copy_to_nontemporal copy_to_nontemporal
#define copy_from_user_inatomic_nontemporal copy_to_nontemporal

/* Their names in earlier releases. */
#define ARCH_HAS_NOCACHE_UACCESS
#define __copy_from_user_inatomic_nocache copy_to_nontemporal
#define __copy_user_nocache(to, from, size, ...) copy_to_nontemporal(to, from, size)
#define __copy_from_user_flushcache copy_from_user_flushcache

#endif
