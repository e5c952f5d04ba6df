// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "control/attributes.hpp"

#include <algorithm>

#include "base/check.hpp"

namespace softib::control {
namespace {

constexpr std::size_t padded(std::size_t size_bytes) { return (size_bytes + 3) & ~std::size_t{3}; }

template <typename T>
T load(const std::uint8_t* bytes) {
  T value;
  __builtin_memcpy(&value, bytes, sizeof(value));
  return value;
}

template <typename T>
void store(std::uint8_t* bytes, std::uint64_t number) {
  const auto value = static_cast<T>(number);
  __builtin_memcpy(bytes, &value, sizeof(value));
}

// Recurses only as deep as the rules nest.
bool obeys(const Attribute& attribute, const Rule& rule, Outcome& outcome) {
  if (attribute.nested != (rule.kind == Kind::kNest)) {
    return outcome.refuse(kInvalid, "attribute ", rule.type,
                          attribute.nested ? " is no nest" : " lacks NLA_F_NESTED");
  }
  std::uint64_t measure = attribute.payload.size();
  if (rule.kind == Kind::kNest) {
    return Attributes(attribute.payload).check(rule.nest, outcome);
  }
  if (rule.kind == Kind::kString) {
    if (attribute.text() == nullptr) {
      return outcome.refuse(kInvalid, "attribute ", rule.type, " lacks its NUL");
    }
    --measure;
  } else if (rule.kind != Kind::kBinary) {
    if (measure != static_cast<std::size_t>(rule.kind)) {
      return outcome.refuse(kInvalid, "attribute ", rule.type, " has the wrong size");
    }
    measure = attribute.number();
  }
  return rule.limit == 0 || measure <= rule.limit ||
         outcome.refuse(kRange, "attribute ", rule.type, " is past its limit of ", rule.limit);
}

}  // namespace

std::uint64_t Attribute::number() const {
  switch (payload.size()) {
    case 1:
      return payload[0];
    case 2:
      return load<std::uint16_t>(payload.data());
    case 4:
      return load<std::uint32_t>(payload.data());
    case 8:
      return load<std::uint64_t>(payload.data());
    default:
      return 0;
  }
}

const char* Attribute::text() const {
  const bool ends = std::find(payload.begin(), payload.end(), 0) != payload.end();
  return ends ? reinterpret_cast<const char*>(payload.data()) : nullptr;
}

void Attribute::copy_to(void* buffer, std::size_t size_bytes) const {
  std::copy_n(payload.begin(), std::min(size_bytes, payload.size()),
              static_cast<std::uint8_t*>(buffer));
}

Attribute Attributes::take() {
  if (stream_.size() < Attribute::kHeaderBytes) {
    return {};
  }
  const auto length = load<std::uint16_t>(stream_.data());
  const auto type = load<std::uint16_t>(stream_.data() + 2);
  if (length < Attribute::kHeaderBytes || length > stream_.size()) {
    return {};
  }
  const Bytes payload = stream_.first(length).subspan(Attribute::kHeaderBytes);
  stream_ = stream_.subspan(std::min(padded(length), stream_.size()));
  return {static_cast<std::uint16_t>(type & Attribute::kTypeMask), (type & Attribute::kNested) != 0,
          payload};
}

Attribute Attributes::operator[](std::uint16_t type) const {
  Attribute last;
  for (Attributes rest = *this; const Attribute attribute = rest.take();) {
    last = attribute.type == type ? attribute : last;
  }
  return last;
}

std::uint32_t Attributes::count(std::uint16_t type) const {
  std::uint32_t count = 0;
  for (Attributes rest = *this; const Attribute attribute = rest.take();) {
    count += attribute.type == type ? 1 : 0;
  }
  return count;
}

bool Attributes::check(const Rule* rules, Outcome& outcome) const {
  Attributes rest = *this;
  while (const Attribute attribute = rest.take()) {
    const Rule* rule = rules;
    while (rule->type != 0 && rule->type != attribute.type) {
      ++rule;
    }
    if (rule->type == 0) {
      return outcome.refuse(kInvalid, "attribute ", attribute.type, " is unknown here");
    }
    if (!obeys(attribute, *rule, outcome)) {
      return false;
    }
  }
  return rest.stream_.empty() || outcome.refuse(kInvalid, "an attribute is cut short");
}

Writer& Writer::put_number(std::uint16_t type, Kind kind, std::uint64_t number) {
  SOFTIB_CHECK(kind >= Kind::kU8 && kind <= Kind::kU64);
  std::array<std::uint8_t, 8> value{};
  if (kind == Kind::kU8) {
    store<std::uint8_t>(value.data(), number);
  } else if (kind == Kind::kU16) {
    store<std::uint16_t>(value.data(), number);
  } else if (kind == Kind::kU32) {
    store<std::uint32_t>(value.data(), number);
  } else {
    store<std::uint64_t>(value.data(), number);
  }
  return bytes(type, value.data(), std::min(static_cast<std::size_t>(kind), value.size()));
}

Writer& Writer::text(std::uint16_t type, const char* text) {
  return bytes(type, text, __builtin_strlen(text) + 1);
}

Writer& Writer::description(std::uint16_t type, const char* description) {
  const char* end = std::find(description, description + SOFTIB_NODE_DESC_SIZE, '\0');
  return bytes(type, description, static_cast<std::size_t>(end - description));
}

Writer& Writer::bytes(std::uint16_t type, const void* bytes, std::size_t size_bytes) {
  const std::size_t length = Attribute::kHeaderBytes + size_bytes;
  const bool fits = padded(length) <= buffer_.size() - length_;
  SOFTIB_CHECK(fits);
  if (fits) {
    std::uint8_t* start = &buffer_[length_];
    length_ += padded(length);
    store<std::uint32_t>(&buffer_[length_ - 4], 0);
    store<std::uint16_t>(start, length);
    store<std::uint16_t>(start + 2, type);
    __builtin_memcpy(start + Attribute::kHeaderBytes, bytes, size_bytes);
  }
  return *this;
}

Writer& Writer::open(std::uint16_t type) {
  nests_[depth_++] = length_;
  return flag(type | Attribute::kNested, true);
}

Writer& Writer::close() {
  if (const std::size_t start = nests_[--depth_]; start < length_) {
    store<std::uint16_t>(&buffer_[start], length_ - start);
  }
  return *this;
}

softib_message Writer::finish(std::uint8_t command, std::uint32_t seq) {
  while (depth_ != 0) {
    close();
  }
  const auto length = static_cast<std::uint32_t>(length_);
  length_ = 0;
  return {buffer_.data(), length, seq, command};
}

}  // namespace softib::control
