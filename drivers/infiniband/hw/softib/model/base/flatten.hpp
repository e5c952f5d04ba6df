// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Makes a function of the data path one piece, with all that it calls but what is marked noinline.
// Returns are dear: under emulation, and with a kernel's mitigations, they are most of the cost of
// a small message. Sanitizers would make such a function's frame too large.
#pragma once

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || defined(__clang__)
#define SOFTIB_FLATTEN
#else
#define SOFTIB_FLATTEN [[gnu::flatten]]
#endif
