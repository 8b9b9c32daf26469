/* upb, a part of protobuf, finds a type's alignment in this way, and compiles with -pedantic -Werror. */
#include <stddef.h>

size_t alignment(void) { return offsetof(struct { char first; double second; }, second); }
