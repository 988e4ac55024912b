// The second file of classes.cpp. Without -DFIXED, the flag can persist before the value.
#include "classes.h"

struct Publisher : Writer {
    void write(Cell<uint64_t> *cells) override
    {
#ifdef FIXED
        cells[0].set(42, true);
#else
        cells[0].set(42, false);
#endif
        cells[1].set(1, true);
    }
};

Writer *make_writer()
{
    next_ticket();
    return new Publisher;
}
