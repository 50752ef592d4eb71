# libclang, the second compiler, and the build tools that the tests drive. gcc, make, CMake and Ninja come too if missing.
debian gcc g++ make cmake ninja-build clang libclang-dev meson autoconf automake libtool
