#ifndef _ASM_SUNDEW_SYSCALL_H
#define _ASM_SUNDEW_SYSCALL_H

/* The port calls sys_* directly, so tracers have nothing to see. */
#define syscall_get_nr(task, registers) (-1)
#define syscall_get_arch(task) 0
#define syscall_get_error(task, registers) 0L
#define syscall_get_return_value(task, registers) 0L
#define syscall_get_arguments(task, registers, to) memset(to, 0, 6 * sizeof(long))

#endif
