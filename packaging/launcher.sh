#!/bin/sh
# Starts tcserve on the C runtime that is bundled with it. A program can name its loader only by an
# absolute path, so the loader is run directly, through a link that gives the process tcserve's name.
self=$(command -p readlink -f -- "$0") || exit
bundle=${self%/*/*}/lib/tcserve
exec "$bundle/tcserve" --argv0 "$self" "$bundle/program" "$@"
