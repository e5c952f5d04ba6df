// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// An intrusive list, which never allocates.
#pragma once

#include "base/sync.hpp"

namespace softib {

template <typename T>
class List;

// Public base of an element of List<T>. It is on one list at a time.
template <typename T>
class Link : Immovable {
 public:
  [[nodiscard]] bool linked() const { return next_ != nullptr; }

  void unlink() {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    next_ = nullptr;
  }

 private:
  friend class List<T>;
  Link* next_ = nullptr;
  Link* previous_ = nullptr;
};

template <typename T>
class List {
 public:
  List() { head_.next_ = head_.previous_ = &head_; }

  [[nodiscard]] bool empty() const { return head_.next_ == &head_; }

  // These give null at the end.
  [[nodiscard]] T* front() const { return element(head_.next_); }
  [[nodiscard]] T* next(const Link<T>& link) const { return element(link.next_); }

  void push_back(Link<T>& link) {
    link.next_ = &head_;
    link.previous_ = head_.previous_;
    head_.previous_->next_ = &link;
    head_.previous_ = &link;
  }

  T* pop_front() {
    T* first = front();
    if (first != nullptr) {
      head_.next_->unlink();
    }
    return first;
  }

 private:
  T* element(Link<T>* link) const { return link == &head_ ? nullptr : static_cast<T*>(link); }

  Link<T> head_;
};

}  // namespace softib
