#!/bin/sh
# git.sh setup|run|whole|kept default|all|committed|batch: one `git commit -a`. See store.h.
set -eu
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1

case $1 in
setup)
    git init -q --template= .
    git config user.name Example
    git config user.email example@example.invalid
    [ "$2" = default ] || git config core.fsync "$(echo "$2" | sed s/batch/all/)"
    [ "$2" != batch ] || git config core.fsyncMethod batch
    seq 400 >file
    git add file
    git commit -qm 0
    seq 2 401 >file
    ;;
run)
    git commit -qam 1
    echo 1
    ;;
*)
    # A lock file that a crash leaves is no damage: git tells its user to remove it.
    git fsck --no-progress --no-dangling
    git ls-files --error-unmatch file >/dev/null
    last=$(git log -1 --format=%s)
    if [ "$1" = kept ] && [ -s "$SUNDEW_OUTPUT" ] && [ "$last" != 1 ]; then
        echo "an acknowledged commit is lost"
        exit 1
    fi
    ;;
esac
