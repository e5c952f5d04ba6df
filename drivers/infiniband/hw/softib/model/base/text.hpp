// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Builds the text of an error, as the model has no printf.
#pragma once

#include <softib/fabric.h>
#include <softib/ascii.hpp>

#include <cstddef>
#include <cstdint>

#include "base/check.hpp"

namespace softib {

// False if either is null.
inline bool same_text(const char* one, const char* other) {
  return one != nullptr && other != nullptr && __builtin_strcmp(one, other) == 0;
}

// Parts of a text, besides strings and decimal numbers.
struct Hex {
  std::uint64_t value;
  unsigned digits = 16;  // At least.
};

struct Quoted {
  const char* description;  // Of a node, so it may lack a NUL.
};

// Replaces an error's text, if there is an error to fill. What doesn't fit is cut off.
class Text {
 public:
  explicit Text(softib_error* error) : error_(error) {}

  Text& operator<<(const char* string) {
    for (; *string != '\0'; ++string) {
      put(*string);
    }
    return *this;
  }

  Text& operator<<(std::uint64_t number) {
    std::uint64_t unit = 1;
    while (number / unit >= 10) {
      unit *= 10;
    }
    for (; unit != 0; unit /= 10) {
      put(static_cast<char>('0' + number / unit % 10));
    }
    return *this;
  }

  Text& operator<<(Hex hex) {
    *this << "0x";
    while (hex.digits < 16 && hex.value >> (4 * hex.digits) != 0) {
      ++hex.digits;
    }
    while (hex.digits-- != 0) {
      put("0123456789abcdef"[hex.value >> (4 * hex.digits) & 0xf]);
    }
    return *this;
  }

  Text& operator<<(Quoted name) {
    put('"');
    for (std::size_t i = 0; i < SOFTIB_NODE_DESC_SIZE && name.description[i] != '\0'; ++i) {
      put(static_cast<unsigned char>(name.description[i]) < ' ' ? '?' : name.description[i]);
    }
    put('"');
    return *this;
  }

  void put(char character) {
    if (error_ != nullptr && length_ + 1 < sizeof(error_->text)) {
      error_->text[length_++] = character;
      error_->text[length_] = '\0';
    }
  }

 private:
  softib_error* error_;
  std::size_t length_ = 0;
};

// Says why, and passes the code on: return refuse(error, Error::kInvalid, "no port ", number);
template <typename Code, typename... Parts>
Code refuse(softib_error* error, Code code, const Parts&... parts) {
  Text text(error);
  static_cast<void>((text << ... << parts));
  return code;
}

template <typename... Parts>
Error invalid(softib_error* error, const Parts&... parts) {
  return refuse(error, Error::kInvalid, parts...);
}

inline Error no_memory(softib_error* error) {
  return refuse(error, Error::kNoMemory, "out of memory");
}

}  // namespace softib
