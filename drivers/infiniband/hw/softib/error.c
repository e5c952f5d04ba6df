// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The causes of refusals, in words. */

#include "softib.h"

int softib_fail(struct softib_error *error, int err, const char *format, ...)
{
	va_list args;

	if (error) {
		va_start(args, format);
		vsnprintf(error->text, sizeof(error->text), format, args);
		va_end(args);
	}

	return err;
}

int softib_fail_to(struct softib_error *error, int err, const char *action)
{
	if (err == -ENOMEM)
		return softib_fail(error, err, "can't %s: out of memory", action);

	return softib_fail(error, err, "can't %s: %pe", action, ERR_PTR(err));
}
