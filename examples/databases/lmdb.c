/* LMDB. The setting is default, writemap, nometasync or nosync. */
#include "store.h"

#include <lmdb.h>

static MDB_env *environment;

static void must(int result)
{
    if (result != 0)
        fail(mdb_strerror(result));
}

static void open_store(const char *setting)
{
    unsigned flags = (strcmp(setting, "writemap") == 0 ? MDB_WRITEMAP : 0U) |
                     (strcmp(setting, "nometasync") == 0 ? MDB_NOMETASYNC : 0U) |
                     (strcmp(setting, "nosync") == 0 ? MDB_NOSYNC : 0U);
    must(mdb_env_create(&environment));
    must(mdb_env_open(environment, ".", flags, 0644));
}

static MDB_txn *begin(unsigned flags, MDB_dbi *table)
{
    MDB_txn *transaction;
    must(mdb_txn_begin(environment, NULL, flags, &transaction));
    must(mdb_dbi_open(transaction, NULL, 0, table));
    return transaction;
}

static MDB_val key_of(const struct pair *pair)
{
    return (MDB_val){strlen(pair->key), (void *)pair->key};
}

static void commit(const struct pair pairs[VALUES])
{
    MDB_dbi table;
    MDB_txn *transaction = begin(0, &table);
    for (int i = 0; i < VALUES; i++) {
        MDB_val key = key_of(&pairs[i]);
        must(mdb_put(transaction, table, &key, &(MDB_val){VALUE_SIZE, (void *)pairs[i].value}, 0));
    }
    must(mdb_txn_commit(transaction));
}

static bool look_up(const struct pair *pair)
{
    MDB_dbi table;
    MDB_txn *transaction = begin(MDB_RDONLY, &table);
    MDB_val key = key_of(pair);
    MDB_val value;
    int result = mdb_get(transaction, table, &key, &value);
    if (result != MDB_NOTFOUND) {
        must(result);
        expect_value(pair, value.mv_data, value.mv_size);
    }
    mdb_txn_abort(transaction);
    return result == 0;
}

static void close_store(void)
{
    mdb_env_close(environment);
}
