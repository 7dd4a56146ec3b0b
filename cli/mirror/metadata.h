/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRSCTL_MIRROR_METADATA_H
#define TRSCTL_MIRROR_METADATA_H

#include <linux/raid/md_p.h>

#include "mirror/mirror.h"

constexpr uint64_t SECTOR_SIZE = 512;
/* Where the data of a new mirror begins on each leg. */
constexpr uint64_t DATA_OFFSET = 1 << 20;
constexpr uint64_t SIZE_ALIGNMENT = 4096;

void *allocate_io_buffer(size_t length);
[[nodiscard]] int leg_read(const struct leg *leg, uint64_t offset, size_t length, void *buffer);
[[nodiscard]] int leg_write(const struct leg *leg, uint64_t offset, size_t length,
			    const void *buffer);
uint64_t leg_get_size(const struct leg *leg);
unsigned int leg_get_block_size(const struct leg *leg);

struct trs_label_id generate_label_id(void);
const char *format_label_id(const struct trs_label_id *id);
[[nodiscard]] int leg_read_label(const struct leg *leg, struct trs_mirror_label **label);
[[nodiscard]] int leg_write_label(const struct leg *leg, struct trs_mirror_label label);

[[nodiscard]] int leg_read_superblock(const struct leg *leg, struct mdp_superblock_1 **superblock);
[[nodiscard]] int leg_write_superblock(const struct leg *leg, struct mdp_superblock_1 *superblock);
bool superblock_has_id(const struct mdp_superblock_1 *superblock, const void *mirror_id);
bool superblock_lists_member(const struct mdp_superblock_1 *superblock,
			     const struct mdp_superblock_1 *member);
bool superblock_is_in_sync(const struct mdp_superblock_1 *superblock);
bool superblock_is_clean(const struct mdp_superblock_1 *superblock);

[[nodiscard]] int leg_format_member(const struct leg *leg, const struct trs_mirror_label *label,
				    uint64_t size, int64_t creation_time);
[[nodiscard]] int leg_format_spare(const struct leg *leg, unsigned int leg_index,
				   struct mdp_superblock_1 *template);
[[nodiscard]] int leg_require_full_copy(const struct leg *leg);

#endif
