#!/bin/sh
# postgres.sh setup|run|whole|kept default|NAME=VALUE: PostgreSQL in single-user mode, which opens
# no socket. Each transaction updates every row of one table. See store.h. It refuses to run as root.
set -eu
programs=$(find /usr/lib/postgresql -maxdepth 2 -name bin | sort -V | tail -n 1)
setting=$2
[ "$setting" != default ] || setting=fsync=on

sql() {
    "$programs/postgres" --single -D data -c exit_on_error=on -c "$setting" "$@" postgres
}

case $1 in
setup)
    "$programs/initdb" -D data --no-sync --no-locale --wal-segsize=1 >/dev/null
    sql >/dev/null 2>&1 <<'SQL'
CREATE TABLE pairs AS SELECT key, 0 AS turn, repeat(md5(key::text), 8) AS value FROM generate_series(1, 10) key
SQL
    ;;
run)
    for turn in $(seq "${TRANSACTIONS-3}"); do
        echo "UPDATE pairs SET turn = $turn"
        echo "SELECT $turn AS committed"
    done | sql
    ;;
*)
    # The lock file names a process that may exist again, and its contents are not synced.
    rm -f data/postmaster.pid
    query="SELECT count(*) || ' ' || min(turn) || ' ' || max(turn) AS found FROM pairs WHERE value = repeat(md5(key::text), 8)"
    answer=$(echo "$query" | sql -c fsync=off 2>&1) ||
        { echo "$answer" | grep -E 'PANIC|FATAL|ERROR' | cut -d ']' -f 2- && exit 1; }
    found=$(echo "$answer" | sed -n 's/.*found = "\([^"]*\)".*/\1/p')
    held=${found##* }
    [ "$found" = "10 $held $held" ] || { echo "a transaction is incomplete" && exit 1; }
    if [ "$1" = kept ] && [ "$held" -lt "$(grep -c 'committed = ' "$SUNDEW_OUTPUT")" ]; then
        echo "an acknowledged transaction is lost"
        exit 1
    fi
    ;;
esac
