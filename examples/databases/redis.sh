#!/bin/sh
# redis.sh setup|run|whole|kept always: three transactions, with that `appendfsync`. See store.h.
# The server listens only on a Unix socket in a folder of its own.
set -eu
own=$(mktemp -d)
trap 'rm -r "$own"' EXIT

ask() {
    redis-cli -s "$own/socket" "$@"
}

redis-server --port 0 --unixsocket "$own/socket" --save '' --appendonly yes --appendfsync "$2" \
    >"$own/log" &
until [ -S "$own/socket" ] && [ "$(ask ping 2>&1)" = PONG ]; do
    if grep -q '# \(Bad file\|Unrecoverable\|Unexpected\|Unknown\|Invalid\|Fatal\)' "$own/log" ||
        ! kill -0 $! 2>/dev/null; then
        tail -n 1 "$own/log" | cut -d '#' -f 2
        exit 1
    fi
    sleep 0.01
done

commit() {
    printf 'multi\nset first %s\nset second %s\nexec\n' "$1" "$1" | ask >/dev/null
    echo "$1"
}

complaint=
case $1 in
setup) commit 0 ;;
run) for number in 1 2 3; do commit $number; done ;;
*)
    held=$(ask get first)
    if [ -z "$held" ] || [ "$held" != "$(ask get second)" ]; then
        complaint="a transaction is incomplete"
    elif [ "$1" = kept ] && [ "$held" -lt "$(wc -l <"$SUNDEW_OUTPUT")" ]; then
        complaint="an acknowledged transaction is lost"
    fi
    ;;
esac
ask shutdown
wait
[ -z "$complaint" ] || { echo "$complaint" && exit 1; }
