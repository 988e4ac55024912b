/* LevelDB, or with -DROCKSDB RocksDB, whose C interface is the same. The setting is sync, nosync or
 * rollover, which is nosync with a write buffer so small that a second log starts. */
#include "store.h"

#ifdef ROCKSDB
#include <rocksdb/c.h>
#define DB(name) rocksdb_##name
#else
#include <leveldb/c.h>
#define DB(name) leveldb_##name
#endif

static DB(t) * database;
static DB(writeoptions_t) * writing;
static DB(readoptions_t) * reading;
static char *error;

static void expect_no_error(void)
{
    if (error)
        fail(error);
}

static void open_store(const char *setting)
{
    DB(options_t) *options = DB(options_create)();
    DB(options_set_create_if_missing)(options, true);
    if (strcmp(setting, "rollover") == 0)
        DB(options_set_write_buffer_size)(options, 64 << 10);
    database = DB(open)(options, ".", &error);
    expect_no_error();
    DB(options_destroy)(options);
    reading = DB(readoptions_create)();
    writing = DB(writeoptions_create)();
    DB(writeoptions_set_sync)(writing, strcmp(setting, "sync") == 0);
}

static void commit(const struct pair pairs[VALUES])
{
    DB(writebatch_t) *batch = DB(writebatch_create)();
    for (int i = 0; i < VALUES; i++)
        DB(writebatch_put)(batch, pairs[i].key, strlen(pairs[i].key), pairs[i].value, VALUE_SIZE);
    DB(write)(database, writing, batch, &error);
    expect_no_error();
    DB(writebatch_destroy)(batch);
}

static bool look_up(const struct pair *pair)
{
    size_t size;
    char *value = DB(get)(database, reading, pair->key, strlen(pair->key), &size, &error);
    bool is_found = value != NULL;
    expect_no_error();
    if (is_found)
        expect_value(pair, value, size);
    DB(free)(value);
    return is_found;
}

static void close_store(void)
{
    DB(close)(database);
}
