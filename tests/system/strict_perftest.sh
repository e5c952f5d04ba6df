# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
strict_run perftest.sh test_ib_write_lat test_both_directions_at_once
