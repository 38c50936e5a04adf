// Preloaded, it fails one call: the pread that FAILING_READ counts to, or the pwrite of
// FAILING_WRITE. It then creates the file `failed`, so that a test knows when it has tried all.

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace {

bool is_due(const char* variable, long& calls, int error) {
  const char* due = std::getenv(variable);
  if (due == nullptr || std::strtol(due, nullptr, 10) != ++calls) return false;
  ::close(::creat("failed", 0600));
  errno = error;
  return true;
}

}  // namespace

extern "C" {

ssize_t failing_read(int file, void* bytes, size_t size, off_t offset) {
  static long calls = 0;
  return is_due("FAILING_READ", calls, EIO) ? -1 : syscall(SYS_pread64, file, bytes, size, offset);
}

ssize_t failing_write(int file, const void* bytes, size_t size, off_t offset) {
  static long calls = 0;
  if (is_due("FAILING_WRITE", calls, ENOSPC)) return -1;
  return syscall(SYS_pwrite64, file, bytes, size, offset);
}

[[gnu::alias("failing_read")]] ssize_t pread(int, void*, size_t, off_t);
[[gnu::alias("failing_read")]] ssize_t pread64(int, void*, size_t, off64_t);
[[gnu::alias("failing_write")]] ssize_t pwrite(int, const void*, size_t, off_t);
[[gnu::alias("failing_write")]] ssize_t pwrite64(int, const void*, size_t, off64_t);
}
