# The runtime goes into other people's builds, so it must be clean C89 for both compilers.
strict=(-xc -std=c89 -pedantic-errors -Wall -Wextra -Wshadow -Werror -fsyntax-only runtimes/c/runtime.h)
gcc "${strict[@]}"
clang "${strict[@]}"
gcc -DGLASSTEST_LINTING -DGLASSTEST_PAGE=4096 "${strict[@]/runtime.h/switches.h}"
# The variant that calls the C library.
clang --target=aarch64-linux-gnu "${strict[@]}"

# The caller is followed by the code that defines what it declares.
for compiler in gcc clang; do
  { cat runtimes/c/caller.h && echo 'static void glasstest_wire_call(int function) { (void)function; }'; } |
    "$compiler" -xc -std=c99 -Wall -Wextra -Wshadow -Wno-unused-function -Werror -fsyntax-only -
done
