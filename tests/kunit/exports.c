// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Linked into softib.ko, on a kernel with KUnit: what the suites call. */

#include <kunit/visibility.h>
#include <linux/export.h>

#include <softib/os.h>

#include "control/control.h"

EXPORT_SYMBOL_IF_KUNIT(softib_server);
EXPORT_SYMBOL_IF_KUNIT(softib_control_attach);
EXPORT_SYMBOL_IF_KUNIT(softib_control_detach);
EXPORT_SYMBOL_IF_KUNIT(softib_control_device);
EXPORT_SYMBOL_IF_KUNIT(softib_control_fabric);
EXPORT_SYMBOL_IF_KUNIT(softib_control_replace);
EXPORT_SYMBOL_IF_KUNIT(softib_builder_add_cables);
EXPORT_SYMBOL_IF_KUNIT(softib_builder_add_nodes);
EXPORT_SYMBOL_IF_KUNIT(softib_builder_create);
EXPORT_SYMBOL_IF_KUNIT(softib_builder_destroy);
EXPORT_SYMBOL_IF_KUNIT(softib_builder_finish);
EXPORT_SYMBOL_IF_KUNIT(softib_fabric_set_link);
EXPORT_SYMBOL_IF_KUNIT(softib_os_alloc);
EXPORT_SYMBOL_IF_KUNIT(softib_os_crc32);
EXPORT_SYMBOL_IF_KUNIT(softib_os_free);
EXPORT_SYMBOL_IF_KUNIT(softib_os_lock_acquire_irq);
EXPORT_SYMBOL_IF_KUNIT(softib_os_lock_assert_held);
EXPORT_SYMBOL_IF_KUNIT(softib_os_lock_init);
EXPORT_SYMBOL_IF_KUNIT(softib_os_lock_release_irq);
EXPORT_SYMBOL_IF_KUNIT(softib_os_now_ns);
EXPORT_SYMBOL_IF_KUNIT(softib_os_read_begin);
EXPORT_SYMBOL_IF_KUNIT(softib_os_read_end);
EXPORT_SYMBOL_IF_KUNIT(softib_os_retire);
EXPORT_SYMBOL_IF_KUNIT(softib_os_wait_for_zero);
EXPORT_SYMBOL_IF_KUNIT(softib_os_wake);
EXPORT_SYMBOL_IF_KUNIT(softib_os_work_init);
EXPORT_SYMBOL_IF_KUNIT(softib_os_work_queue);
EXPORT_SYMBOL_IF_KUNIT(softib_os_work_queue_at);
EXPORT_SYMBOL_IF_KUNIT(softib_os_work_stop);
