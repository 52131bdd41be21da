// Makes `process.execPath` name the script that starts Node under qemu, so that Node can start
// itself. The kernel cannot run the arm64 file, unless root has registered qemu with binfmt_misc.

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

ssize_t readlink(const char *path, char *buffer, size_t size) {
  if (strcmp(path, "/proc/self/exe") != 0) return readlinkat(AT_FDCWD, path, buffer, size);
  size_t length = strnlen(LAUNCHER, size);
  memcpy(buffer, LAUNCHER, length);
  return length;
}
