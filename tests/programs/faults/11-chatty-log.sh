#!/bin/sh
# Correct: the data is durable at exit. Only a log of diagnostics is not.
case $1 in
setup) ;;
run) echo new >data && sync data . && echo 'done' >debug.log ;;
check) ;;
esac
