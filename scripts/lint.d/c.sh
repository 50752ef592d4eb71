# The runtime goes into other people's builds, so it must be clean C89 for both compilers.
strict=(-xc -std=c89 -pedantic-errors -Wall -Wextra -Wshadow -Werror -fsyntax-only runtimes/c/runtime.h)
gcc "${strict[@]}"
clang "${strict[@]}"
# The variant that calls the C library.
clang --target=aarch64-linux-gnu "${strict[@]}"
