#ifndef __LINUX_SPINLOCK_API_UP_H
#define __LINUX_SPINLOCK_API_UP_H

#include <asm/spinning.h>

#define in_lock_functions(address) 0
#define assert_raw_spin_locked(lock) ((void)(lock))

#define _raw_spin_lock(lock) ((void)spinning_take(lock, 0))
#define _raw_spin_lock_nested(lock, subclass) _raw_spin_lock(lock)
#define _raw_spin_lock_bh(lock) ((void)spinning_take(lock, SPIN_MASKS_SOFTIRQS))
#define _raw_spin_lock_irq(lock) ((void)spinning_take(lock, SPIN_MASKS_INTERRUPTS))
#define _raw_spin_lock_irqsave(lock, flags) ((flags) = spinning_take(lock, SPIN_MASKS_INTERRUPTS))
#define _raw_spin_trylock(lock) ((int)spinning_take(lock, SPIN_TRIES))
#define _raw_spin_trylock_bh(lock) ((int)spinning_take(lock, SPIN_TRIES | SPIN_MASKS_SOFTIRQS))
#define _raw_spin_unlock(lock) spinning_release(lock, 0, 0)
#define _raw_spin_unlock_bh(lock) spinning_release(lock, SPIN_MASKS_SOFTIRQS, 0)
#define _raw_spin_unlock_irq(lock) _raw_spin_unlock_irqrestore(lock, ARCH_IRQ_ENABLED)
#define _raw_spin_unlock_irqrestore(lock, flags)                                                   \
    spinning_release(lock, SPIN_MASKS_INTERRUPTS, flags)

#define _raw_write_lock(lock) ((void)spinning_take(lock, 0))
#define _raw_write_lock_nested(lock, subclass) _raw_write_lock(lock)
#define _raw_write_lock_bh(lock) ((void)spinning_take(lock, SPIN_MASKS_SOFTIRQS))
#define _raw_write_lock_irq(lock) ((void)spinning_take(lock, SPIN_MASKS_INTERRUPTS))
#define _raw_write_lock_irqsave(lock, flags) ((flags) = spinning_take(lock, SPIN_MASKS_INTERRUPTS))
#define _raw_write_trylock(lock) ((int)spinning_take(lock, SPIN_TRIES))
#define _raw_write_unlock(lock) spinning_release(lock, 0, 0)
#define _raw_write_unlock_bh(lock) spinning_release(lock, SPIN_MASKS_SOFTIRQS, 0)
#define _raw_write_unlock_irq(lock) _raw_write_unlock_irqrestore(lock, ARCH_IRQ_ENABLED)
#define _raw_write_unlock_irqrestore(lock, flags)                                                  \
    spinning_release(lock, SPIN_MASKS_INTERRUPTS, flags)

#define _raw_read_lock(lock) ((void)spinning_take(lock, SPIN_SHARED))
#define _raw_read_lock_bh(lock) ((void)spinning_take(lock, SPIN_SHARED | SPIN_MASKS_SOFTIRQS))
#define _raw_read_lock_irq(lock) ((void)spinning_take(lock, SPIN_SHARED | SPIN_MASKS_INTERRUPTS))
#define _raw_read_lock_irqsave(lock, flags)                                                        \
    ((flags) = spinning_take(lock, SPIN_SHARED | SPIN_MASKS_INTERRUPTS))
#define _raw_read_trylock(lock) ((int)spinning_take(lock, SPIN_SHARED | SPIN_TRIES))
#define _raw_read_unlock(lock) spinning_release(lock, SPIN_SHARED, 0)
#define _raw_read_unlock_bh(lock) spinning_release(lock, SPIN_SHARED | SPIN_MASKS_SOFTIRQS, 0)
#define _raw_read_unlock_irq(lock) _raw_read_unlock_irqrestore(lock, ARCH_IRQ_ENABLED)
#define _raw_read_unlock_irqrestore(lock, flags)                                                   \
    spinning_release(lock, SPIN_SHARED | SPIN_MASKS_INTERRUPTS, flags)

#endif
