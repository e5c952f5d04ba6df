// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The current fabric, and attaching its CAs. */

#include <linux/ctype.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "softib.h"

#define DEFAULT_NAME "softib%d"

static DEFINE_MUTEX(control_mutex);
static struct softib_fabric *current_fabric;
static u32 generation;
LIST_HEAD(softib_devices);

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

/* Also forgets the devices that ib_core has unregistered on its own. */
void softib_control_lock(void)
{
	struct softib_dev *dev, *next;

	mutex_lock(&control_mutex);
	list_for_each_entry_safe(dev, next, &softib_devices, list)
		if (READ_ONCE(dev->released))
			softib_detach(dev);
}

void softib_control_unlock(void)
{
	mutex_unlock(&control_mutex);
}

struct softib_fabric *softib_current_fabric(void)
{
	lockdep_assert_held(&control_mutex);
	return current_fabric;
}

u32 softib_fabric_generation(void)
{
	lockdep_assert_held(&control_mutex);
	return generation;
}

struct softib_dev *softib_dev_by_name(const char *name)
{
	struct softib_dev *dev;

	lockdep_assert_held(&control_mutex);

	softib_for_each_dev(dev)
		if (!strncmp(dev->ibdev.name, name, sizeof(dev->ibdev.name)))
			return dev;

	return NULL;
}

struct softib_dev *softib_dev_by_node(u32 node)
{
	struct softib_dev *dev;

	lockdep_assert_held(&control_mutex);

	softib_for_each_dev(dev)
		if (dev->node == node)
			return dev;

	return NULL;
}

/* A name becomes a directory, and ib_core takes it as a format. */
static int check_spelling(const char *name, struct softib_error *error)
{
	const char *c;

	if (!*name || strlen(name) >= IB_DEVICE_NAME_MAX)
		return softib_fail(error, -EINVAL,
				   "a device name has 1 to %d characters",
				   IB_DEVICE_NAME_MAX - 1);

	for (c = name; *c; c++)
		if (!isascii(*c) ||
		    !(isalnum(*c) || (c != name && strchr("_-.", *c))))
			return softib_fail(error, -EINVAL,
					   "a device name has letters and digits, and after the first also '_', '-' and '.'");

	return 0;
}

static int name_in_use(const char *name, struct softib_error *error)
{
	return softib_fail(error, -EEXIST, "a device named %s exists already",
			   name);
}

/* While the fabric is @replaced, the names of its devices count as free. */
static int check_name(const char *name, bool replaced,
		      struct softib_error *error)
{
	struct ib_device *other;
	int err;

	if (!name)
		return 0;

	err = check_spelling(name, error);
	if (err || (replaced && softib_dev_by_name(name)))
		return err;

	other = ib_device_get_by_name(name, RDMA_DRIVER_UNKNOWN);
	if (!other)
		return 0;

	ib_device_put(other);
	return name_in_use(name, error);
}

static int publish(struct softib_dev *dev, const char *name)
{
	int err;

	err = softib_dev_register(dev, name ?: DEFAULT_NAME);
	if (!err)
		list_add_tail(&dev->list, &softib_devices);

	return err;
}

struct softib_dev *softib_attach(const struct softib_attach_request *request,
				 struct softib_error *error)
{
	struct softib_dev *dev;
	int err;

	lockdep_assert_held(&control_mutex);

	dev = softib_dev_by_node(request->node);
	if (dev)
		return ERR_PTR(softib_fail(error, -EBUSY,
					   "the node is attached already, as %s",
					   dev->ibdev.name));

	err = check_name(request->name, false, error);
	if (err)
		return ERR_PTR(err);

	dev = softib_dev_create(current_fabric, request->node, error);
	if (IS_ERR(dev))
		return dev;

	err = publish(dev, request->name);
	if (err)
		return ERR_PTR(softib_fail(error, err,
					   "can't register the device: %pe",
					   ERR_PTR(err)));

	return dev;
}

void softib_detach(struct softib_dev *dev)
{
	lockdep_assert_held(&control_mutex);

	list_del(&dev->list);
	softib_dev_destroy(dev);
}

void softib_drop_fabric(void)
{
	lockdep_assert_held(&control_mutex);

	while (!list_empty(&softib_devices))
		softib_detach(list_last_entry(&softib_devices, struct softib_dev,
					      list));

	if (current_fabric)
		softib_fabric_destroy(current_fabric);
	current_fabric = NULL;
}

static int check_names(const struct softib_attach_request *requests, u32 count,
		       struct softib_error *error)
{
	u32 i, j;
	int err;

	for (i = 0; i < count; i++) {
		const char *name = requests[i].name;

		err = check_name(name, true, error);
		if (err)
			return err;

		for (j = 0; name && j < i; j++)
			if (requests[j].name && !strcmp(requests[j].name, name))
				return name_in_use(name, error);
	}

	return 0;
}

static void discard_all(struct list_head *devices)
{
	struct softib_dev *dev, *next;

	list_for_each_entry_safe(dev, next, devices, list)
		softib_dev_discard(dev);
}

int softib_replace_fabric(struct softib_fabric *fabric,
			  const struct softib_attach_request *requests,
			  u32 count, struct softib_error *error)
{
	struct softib_dev *dev;
	LIST_HEAD(created);
	int err;
	u32 i;

	lockdep_assert_held(&control_mutex);

	err = check_names(requests, count, error);
	for (i = 0; !err && i < count; i++) {
		dev = softib_dev_create(fabric, requests[i].node, error);
		err = PTR_ERR_OR_ZERO(dev);
		if (!err)
			list_add_tail(&dev->list, &created);
	}
	if (err) {
		discard_all(&created);
		softib_fabric_destroy(fabric);
		return err;
	}

	softib_drop_fabric();
	current_fabric = fabric;
	generation++;

	for (i = 0; i < count; i++) {
		dev = list_first_entry(&created, struct softib_dev, list);
		list_del(&dev->list);
		err = publish(dev, requests[i].name);
		if (err) {
			discard_all(&created);
			return softib_fail(error, err,
					   "the fabric is loaded, but only %u of its %u devices could be registered: %pe",
					   i, count, ERR_PTR(err));
		}
	}

	return 0;
}
