/* A program for `sundew pmem`, in C that is also C++. It stores `valid` after `value`, in one cache
 * line, but clang -O2 merges it into the store before. -DSWAPPED has it wrong as written.
 * Any second argument asks for the check. */
#include <libpmem.h>
#include <stddef.h>
#include <stdint.h>

struct record {
    uint16_t kind, valid;
    uint64_t value;
};

int main(int count, char **words)
{
    struct record *record = (struct record *)pmem_map_file(words[1], 0, 0, 0, NULL, NULL);
    if (count > 2)
        return record->valid && record->value != 42;
#ifdef SWAPPED
    record->valid = 1;
#endif
    record->kind = 2;
    record->value = 42;
#ifdef FIXED
    __asm__ volatile("" ::: "memory");
#endif
    record->valid = 1;
    pmem_persist(record, sizeof *record);
    return 0;
}
