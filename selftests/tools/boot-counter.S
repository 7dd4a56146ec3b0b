/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A boot sector for the migration test. At each timer tick it increments a counter in its memory
 * and in the disk's second sector. It stops if they differ, or if an I/O fails.
 */
#define BUFFER		0x8000
#define BIOS_READ	0x4200
#define BIOS_WRITE	0x4300
#define FIRST_DISK	0x80

	.code16
	.globl _start
_start:
	xor	%ax, %ax
	mov	%ax, %ds
	mov	%ax, %ss
	mov	$_start, %sp
	sti
next_tick:
	mov	$BIOS_READ, %ax
	call	transfer_sector
	mov	counter, %eax
	cmp	BUFFER, %eax
	jne	stop
	incl	counter
	incl	BUFFER
	mov	$BIOS_WRITE, %ax
	call	transfer_sector
	hlt
	jmp	next_tick

transfer_sector:
	mov	$FIRST_DISK, %dl
	mov	$address_packet, %si
	int	$0x13
	jc	stop
	ret

stop:
	cli
	hlt
	jmp	stop

	.balign 4
counter:
	.long	0
address_packet:
	.word	16, 1, BUFFER, 0	/* size, sector count, offset, segment */
	.quad	1			/* first sector */

	.org	510
	.word	0xaa55
