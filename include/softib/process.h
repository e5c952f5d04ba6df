/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef SOFTIB_PROCESS_H
#define SOFTIB_PROCESS_H

#ifdef __cplusplus
#include <stdint.h>
#else
#include <linux/types.h>
#endif

/**
 * struct softib_process - who a mistake is reported of
 * @pid: in the first namespace, or 0 for a consumer in the kernel
 * @name: with a NUL
 */
struct softib_process {
	uint32_t pid;
	char name[16];
};

#endif /* SOFTIB_PROCESS_H */
