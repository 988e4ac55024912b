// A unit in C++: constructors, new, templates, virtual calls, static and thread-local objects.
#include "classes.h"

#include <sundew/kv.h>
#include <sundew/vfs.h>

#include <algorithm>
#include <atomic>
#include <cassert>
#include <functional>
#include <memory>
#include <vector>

static std::atomic<int> living;

struct Tracked {
    std::vector<int> numbers{3, 1, 2};
    Tracked() { living++; }
    ~Tracked() { living--; }
};

static Tracked global;
static thread_local Tracked own;

static void use_the_language()
{
    assert(living == 1 && global.numbers.size() == 3);
    global.numbers.push_back(0);
    std::sort(global.numbers.begin(), global.numbers.end());
    std::function<int(size_t)> at = [](size_t index) { return global.numbers.at(index); };
    assert(at(0) == 0 && at(3) == 3);
    sundew_join(sundew_spawn([](void *) { assert(own.numbers[0] == 3 && living == 2); }, nullptr,
                             "user"));
    assert(living == 1);
    Cell<uint64_t> *cells = new Cell<uint64_t>[2];
    cells[1].set(1, false);
    assert(reinterpret_cast<uintptr_t>(cells) % 64 == 0);
    delete[] cells;
    assert(next_ticket() == 100);
}

static void publish(void *device, size_t)
{
    use_the_language();
    std::unique_ptr<Writer> writer(make_writer());
    assert(next_ticket() == 102);
    writer->write(static_cast<Cell<uint64_t> *>(device));
}

static void recover(void *device, size_t, size_t, size_t)
{
    use_the_language();
    const auto *cells = static_cast<Cell<uint64_t> *>(device);
    assert(!cells[1].value || cells[0].value == 42);
}

SUNDEW_UNIT(classes) = {
    .api_version = SUNDEW_API_VERSION,
    .device_size = 4096,
    .operations = SUNDEW_OPERATIONS({"publish", publish}),
    .recover = recover,
    .resume = [](void *, size_t, size_t, size_t) { return SUNDEW_STOP; },
};
