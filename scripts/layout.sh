# shellcheck shell=bash disable=SC2034,SC2154 # It sets variables for the scripts that source it, and reads their $scripts.
# Finds the parts of llama.cpp: the prefixes $prefix and $ggml, their library folders $lib and $ggml_lib,
# the folder $plugins of ggml's backends, and $loader if the prefix has a C runtime of its own.

prefix=$("$scripts/find-llama")
ggml=$prefix
# In Homebrew ggml is a formula of its own.
if [ ! -f "$prefix/include/ggml.h" ]; then ggml=${HOMEBREW_PREFIX:-$(brew --prefix)}/opt/ggml; fi

# library prints the path of the shared library $2 under the prefix $1.
library() {
  first_file "$1"/{lib,lib64,lib/*-linux-gnu}/"lib$2".{so,dylib} || die "$1 has no shared library lib$2"
}
libllama=$(library "$prefix" llama)
libggml=$(library "$ggml" ggml)
lib=$(dirname "$libllama")
ggml_lib=$(dirname "$libggml")

# A build without plugins has its backends linked into libggml, and finds nothing more in its library folder.
plugins=$(dirname "$(first_file "$ggml"/{opt/ggml/libexec,libexec,bin}/libggml-cpu*.so "$ggml_lib"/{ggml/backends*,ggml}/libggml-cpu*.so "$libggml")")

loader=
if [ "$prefix" != /usr ]; then loader=$(first_file "$lib"/ld-linux*.so.*) || true; fi
