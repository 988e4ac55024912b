/* SQLite. The setting is a journal mode and a level of `synchronous`, such as wal-normal. */
#include "store.h"

#include <sqlite3.h>

static sqlite3 *database;

static int must(int result)
{
    if (result != SQLITE_OK && result != SQLITE_ROW && result != SQLITE_DONE)
        fail(sqlite3_errmsg(database));
    return result;
}

static int expect_ok(void *context, int count, char **values, char **names)
{
    (void)context, (void)count, (void)names;
    if (strcmp(values[0], "ok") != 0)
        fail("the integrity check fails");
    return 0;
}

static void open_store(const char *setting)
{
    char text[256];
    int length = (int)strcspn(setting, "-");
    must(sqlite3_open("db", &database));
    snprintf(text, sizeof text,
             "PRAGMA journal_mode=%.*s; PRAGMA synchronous=%s;"
             "CREATE TABLE IF NOT EXISTS pairs(key TEXT PRIMARY KEY, value BLOB)",
             length, setting, setting + length + (setting[length] != '\0'));
    must(sqlite3_exec(database, text, NULL, NULL, NULL));
    must(sqlite3_exec(database, "PRAGMA integrity_check", expect_ok, NULL, NULL));
}

static sqlite3_stmt *prepare(const char *text, const struct pair *pair)
{
    sqlite3_stmt *statement;
    must(sqlite3_prepare_v2(database, text, -1, &statement, NULL));
    must(sqlite3_bind_text(statement, 1, pair->key, -1, SQLITE_STATIC));
    return statement;
}

static void commit(const struct pair pairs[VALUES])
{
    must(sqlite3_exec(database, "BEGIN", NULL, NULL, NULL));
    for (int i = 0; i < VALUES; i++) {
        sqlite3_stmt *insert = prepare("INSERT INTO pairs VALUES(?, ?)", &pairs[i]);
        must(sqlite3_bind_blob(insert, 2, pairs[i].value, VALUE_SIZE, SQLITE_STATIC));
        must(sqlite3_step(insert));
        sqlite3_finalize(insert);
    }
    must(sqlite3_exec(database, "COMMIT", NULL, NULL, NULL));
}

static bool look_up(const struct pair *pair)
{
    sqlite3_stmt *select = prepare("SELECT value FROM pairs WHERE key = ?", pair);
    bool is_found = must(sqlite3_step(select)) == SQLITE_ROW;
    if (is_found) {
        const void *value = sqlite3_column_blob(select, 0);
        expect_value(pair, value, (size_t)sqlite3_column_bytes(select, 0));
    }
    sqlite3_finalize(select);
    return is_found;
}

static void close_store(void)
{
    must(sqlite3_close(database));
}
