# shellcheck shell=bash
# What the scripts share. They run on macOS's bash 3.2.

# Downloads and made files are shared between checkouts. internal/testmodel keeps its models in the same place.
if [ "$(uname)" = Darwin ]; then
  build_cache=$HOME/Library/Caches/tcserve-build
else
  build_cache=${XDG_CACHE_HOME:-$HOME/.cache}/tcserve-build
fi

say() { printf '%s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# first_file prints the first of its arguments that exists.
first_file() {
  local file
  for file in "$@"; do
    if [ -e "$file" ]; then
      printf '%s\n' "$file"
      return
    fi
  done
  return 1
}

# enter_scratch moves to a folder that is removed on exit. It lies in the cache, so that a finished
# install is renamed into place and a broken one is never seen.
enter_scratch() {
  mkdir -p "$build_cache"
  scratch=$(mktemp -d "$build_cache/scratch.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  cd "$scratch" || exit
}

# is_complete tells whether the private prefix $1 has all that we put there today.
is_complete() { [ -x "$1/bin/ggml-rpc-server" ] && [ -d "$1/share/licenses" ]; }

# publish renames the folder $1 to the prefix $2, unless a concurrent run has got there first. An older
# prefix is moved away and never written to, so running programs keep the libraries that they have open.
publish() {
  is_complete "$2" && return
  [ ! -d "$2" ] || mv "$2" "$scratch/replaced"
  mv "$1" "$2"
}
