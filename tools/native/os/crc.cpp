// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <softib/os.h>
#include <zlib.h>

#include <cstddef>
#include <cstdint>

std::uint32_t softib_os_crc32(std::uint32_t crc, const void* data, std::size_t length) {
  if (length == 0) {
    return crc;
  }
  return ~static_cast<std::uint32_t>(crc32_z(~crc, static_cast<const Bytef*>(data), length));
}
