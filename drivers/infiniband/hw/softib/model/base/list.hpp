// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An intrusive list, which never allocates.
#pragma once

#include "base/sync.hpp"

namespace softib {

template <typename T>
class List;

// Public base of an element of List<T>. It is on one list at a time.
template <typename T>
class Listed : Immovable {
 public:
  [[nodiscard]] bool linked() const { return next_ != nullptr; }

  void unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    next_ = nullptr;
  }

 private:
  friend class List<T>;
  Listed* next_ = nullptr;
  Listed* previous_ = nullptr;
};

template <typename T>
class List {
 public:
  List() { head_.next_ = head_.previous_ = &head_; }

  [[nodiscard]] bool empty() const { return head_.next_ == &head_; }

  // These give null at the end.
  [[nodiscard]] T* front() const { return element(head_.next_); }
  [[nodiscard]] T* next(const Listed<T>& item) const { return element(item.next_); }

  void push_back(Listed<T>& item) {
    item.next_ = &head_;
    item.previous_ = head_.previous_;
    head_.previous_->next_ = &item;
    head_.previous_ = &item;
  }

  T* pop_front() {
    T* first = front();
    if (first != nullptr) {
      head_.next_->unlink();
    }
    return first;
  }

 private:
  T* element(Listed<T>* item) const { return item == &head_ ? nullptr : static_cast<T*>(item); }

  Listed<T> head_;
};

}  // namespace softib
