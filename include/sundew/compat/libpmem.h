/* The part of libpmem's interface that Sundew implements, for machines without its header. */
#ifndef SUNDEW_COMPAT_LIBPMEM_H
#define SUNDEW_COMPAT_LIBPMEM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMEM_F_MEM_NODRAIN (1U << 0)
#define PMEM_F_MEM_NONTEMPORAL (1U << 1)
#define PMEM_F_MEM_TEMPORAL (1U << 2)
#define PMEM_F_MEM_WC (1U << 3)
#define PMEM_F_MEM_WB (1U << 4)
#define PMEM_F_MEM_NOFLUSH (1U << 5)

void pmem_flush(const void *address, size_t size);
void pmem_deep_flush(const void *address, size_t size);
void pmem_drain(void);
int pmem_deep_drain(const void *address, size_t size);
void pmem_persist(const void *address, size_t size);
int pmem_deep_persist(const void *address, size_t size);
int pmem_msync(const void *address, size_t size);
int pmem_is_pmem(const void *address, size_t size);

void *pmem_memcpy(void *destination, const void *source, size_t size, unsigned flags);
void *pmem_memmove(void *destination, const void *source, size_t size, unsigned flags);
void *pmem_memset(void *destination, int byte, size_t size, unsigned flags);
void *pmem_memcpy_nodrain(void *destination, const void *source, size_t size);
void *pmem_memmove_nodrain(void *destination, const void *source, size_t size);
void *pmem_memset_nodrain(void *destination, int byte, size_t size);
void *pmem_memcpy_persist(void *destination, const void *source, size_t size);
void *pmem_memmove_persist(void *destination, const void *source, size_t size);
void *pmem_memset_persist(void *destination, int byte, size_t size);

#ifdef __cplusplus
}
#endif

#endif
