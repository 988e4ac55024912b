/* The order of the code, for vmlinux.lds. A star after a slash would open a comment, and a name
 * without a wildcard would link its file a second time. */
/* clang-format off */
#define CODE_OF(files) files(.text .text.* .*.text)

/* Every task passes through these, so their locks and atomics would order everything. */
*(.between.unwatched_code)
CODE_OF(arch/sundew/?*)
CODE_OF(drivers/char/random.[o])
CODE_OF(kernel/locking/mutex.[o])
CODE_OF(kernel/locking/rwsem.[o])
CODE_OF(kernel/rcu/tiny.[o])
CODE_OF(kernel/sched/core.[o])
CODE_OF(kernel/softirq.[o])
CODE_OF(kernel/time/timekeeping.[o])
CODE_OF(mm/page_alloc.[o])
CODE_OF(mm/percpu.[o])
CODE_OF(mm/slab_common.[o])
CODE_OF(mm/slub.[o])

*(.between.file_system_code)
CODE_OF(fs/?*)
CODE_OF(modules/?*)

*(.between.other_code)
