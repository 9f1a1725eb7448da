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

# expand_home prints the path $1 without the tilde that zsh leaves in `make NAME=~/path`.
expand_home() {
  case $1 in
  \~ | \~/*) printf '%s\n' "$HOME${1#\~}" ;;
  *) printf '%s\n' "$1" ;;
  esac
}

# version prints what a build of the current folder calls itself.
version() { echo "${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo unknown)}"; }

# make_scratch makes $scratch, a folder that is removed on exit. It lies in the cache, so that a finished
# install is renamed into place and a broken one is never seen.
make_scratch() {
  mkdir -p "$build_cache"
  scratch=$(mktemp -d "$build_cache/scratch.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
}

# is_complete tells whether the private prefix $1 has all that we put there today.
is_complete() { [ -x "$1/bin/ggml-rpc-server" ] && [ -d "$1/share/licenses" ]; }

# publish renames the folder $1 to $2 in the build cache, unless a concurrent run has got there first. An
# older prefix is moved away and never written to, so running programs keep the libraries that they have open.
publish() {
  is_complete "$build_cache/$2" && return
  [ ! -d "$build_cache/$2" ] || mv "$build_cache/$2" "$scratch/replaced"
  mv "$1" "$build_cache/$2"
}

# copy_licences copies the licences and notices of the first of the folders $2... that has any into the folder $1.
copy_licences() {
  local target=$1 folder file
  shift
  for folder in "$@"; do
    for file in "$folder"/{LICEN[CS]E,[Ll]icen[cs]e,COPYING,NOTICE,PATENTS}* "$folder/copyright"; do
      [ -f "$file" ] || continue
      mkdir -p "$target"
      install -m 644 "$file" "$target"
    done
    [ ! -d "$target" ] || return 0
  done
  say "Warning: found no licence for ${target#*/licenses/}. Add it to share/doc/tcserve/licenses before you pass this build on."
}
