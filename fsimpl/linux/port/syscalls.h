/* The kernel's system calls, as functions. Their flags and structures come from the host's headers,
 * since on x86-64 those equal asm-generic's. */
#ifndef LINUX_SYSCALLS_H
#define LINUX_SYSCALLS_H

#include "arch/kernel/entry.h"
#include "arch/machines/pm/entry.h"

#include <stddef.h>
#include <stdint.h>

struct statfs;
struct statx;

long sys_mount(const char *device, const char *place, const char *type, unsigned long flags,
               const void *options);
long sys_umount(const char *place, int flags);
long sys_chroot(const char *path);
long sys_umask(int mask);
long sys_statx(int folder, const char *path, unsigned flags, unsigned mask, struct statx *result);
long sys_statfs(const char *path, struct statfs *result);
long sys_openat(int folder, const char *path, int flags, uint32_t mode);
long sys_close(uint64_t file);
long sys_fcntl(uint64_t file, unsigned command, unsigned long argument);
long sys_getdents64(uint64_t file, void *entries, unsigned size);
long sys_pread64(uint64_t file, void *buffer, size_t size, uint64_t offset);
long sys_pwrite64(uint64_t file, const void *data, size_t size, uint64_t offset);
long sys_ftruncate(uint64_t file, uint64_t size);
long sys_fallocate(uint64_t file, int mode, uint64_t offset, uint64_t length);
long sys_fsync(uint64_t file);
long sys_fdatasync(uint64_t file);
long sys_sync_file_range(uint64_t file, uint64_t offset, uint64_t length, unsigned flags);
long sys_sync(void);
long sys_mkdir(const char *path, uint32_t mode);
long sys_rmdir(const char *path);
long sys_unlink(const char *path);
long sys_link(const char *old_path, const char *new_path);
long sys_renameat2(int old_folder, const char *old_path, int new_folder, const char *new_path,
                   unsigned flags);
long sys_symlink(const char *target, const char *path);
long sys_readlink(const char *path, char *buffer, size_t size);
long sys_chmod(const char *path, uint32_t mode);
long sys_fsetxattr(uint64_t file, const char *name, const void *value, size_t size, int flags);
long sys_fremovexattr(uint64_t file, const char *name);
long sys_fgetxattr(uint64_t file, const char *name, void *buffer, size_t size);
long sys_flistxattr(uint64_t file, char *names, size_t size);
long sys_mmap_pgoff(unsigned long address, uint64_t size, unsigned long rights, unsigned long flags,
                    uint64_t file, uint64_t page);
long sys_munmap(unsigned long address, uint64_t size);
long sys_msync(unsigned long address, uint64_t size, int flags);

/* Makes a call into the kernel. The second is for those that return no count. */
#define KERNEL_COUNT(call) (linux_enter(), linux_leave(call))
#define KERNEL(call) ((int)KERNEL_COUNT(call))

#endif
