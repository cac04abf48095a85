// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A libjvm.so whose tables say that it is HotSpot VERSION, and whose last row never comes. */
#include <stddef.h>
#include <stdint.h>

#ifndef VERSION
#define VERSION 99
#endif

struct row {
	const char *type, *member, *kind;
	uint64_t offset;
	const void *address;
};

static const int version = VERSION;
static const struct row rows[] = { { "Abstract_VM_Version", "_vm_major_version", "int", 0,
				     &version } };

const struct row *gHotSpotVMStructs = rows;
uint64_t gHotSpotVMStructEntryArrayStride;
uint64_t gHotSpotVMStructEntryTypeNameOffset = offsetof(struct row, type);
uint64_t gHotSpotVMStructEntryFieldNameOffset = offsetof(struct row, member);
uint64_t gHotSpotVMStructEntryTypeStringOffset = offsetof(struct row, kind);
uint64_t gHotSpotVMStructEntryOffsetOffset = offsetof(struct row, offset);
uint64_t gHotSpotVMStructEntryAddressOffset = offsetof(struct row, address);
