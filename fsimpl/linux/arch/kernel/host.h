/* What the kernel imports from Sundew. Sundew's headers need stdint.h, which clashes with
 * linux/types.h, so the declarations are repeated here. */
#ifndef LINUX_HOST_H
#define LINUX_HOST_H

#define SUNDEW_MAIN_CONTEXT 0
unsigned int sundew_context_new(void (*run)(void *), void *argument);
void sundew_context_switch(unsigned int to);
void sundew_context_free(unsigned int context);

int sundew_read(unsigned long offset, void *buffer, unsigned long size);
int sundew_write(unsigned long offset, const void *data, unsigned long size);
int sundew_write_fua(unsigned long offset, const void *data, unsigned long size);
int sundew_barrier(void);
_Bool sundew_allocation_fails(void);

struct sundew_stack {
    unsigned int frames[4];
};

void sundew_capture_stack(struct sundew_stack *stack);
void sundew_dirtied_by(const struct sundew_stack *stack);
void sundew_issued_by(const struct sundew_stack *stack);

int sundew_wants_labels(void);
void sundew_label_struct(unsigned long offset, unsigned long size, const char *name,
                         const char *type);

void sundew_poison(const void *address, unsigned long size);
void sundew_unpoison(const void *address, unsigned long size);

unsigned int sundew_now(void);
unsigned int sundew_crc32c(unsigned int seed, const void *data, unsigned long size);
void sundew_error(const char *format, ...) __attribute__((__noreturn__));
int printf(const char *format, ...);

#endif
