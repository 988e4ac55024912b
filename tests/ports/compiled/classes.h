// Inline functions and templates, of which two files have a copy each.
#ifndef CLASSES_H
#define CLASSES_H

#include <sundew/sundew.h>

template <typename T> struct Cell {
    alignas(64) T value;
    void set(T next, bool persists)
    {
        value = next;
        if (persists)
            sundew_persist(&value, sizeof value);
    }
};

struct Writer {
    virtual ~Writer() = default;
    virtual void write(Cell<uint64_t> *cells) = 0;
};

inline int next_ticket()
{
    static int *ticket = new int(100);
    return (*ticket)++;
}

Writer *make_writer();

#endif
