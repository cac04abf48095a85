/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Frames as people write them by hand. Those called bare have no CFI. */
	.text
	.macro function name
	.globl \name
	.type \name, %function
	.p2align 4
\name:
	.endm
	.macro end name
	.size \name, . - \name
	.endm

#ifdef __x86_64__
function bare_leaf
1:	push %rbp
	mov %rdi, %rbp
	sub $24, %rsp
	add $24, %rsp
	pop %rbp
	dec %rdi
	jnz 1b
	ret
end bare_leaf

function bare_caller
	push %rbx
	push %rbp
	sub $40, %rsp
	xor %ebp, %ebp
	call *%rdi
	add $40, %rsp
	pop %rbp
	pop %rbx
	ret
end bare_caller

function bare_realigned
	push %rbp
	mov %rsp, %rbp
	and $-128, %rsp
	call *%rdi
	leave
	ret
end bare_realigned

function cfa_in_scratch
	.cfi_startproc
	mov %rsp, %r9
	.cfi_def_cfa_register %r9
	and $-64, %rsp
1:	dec %rdi
	jnz 1b
	mov %r9, %rsp
	.cfi_def_cfa_register %rsp
	ret
	.cfi_endproc
end cfa_in_scratch

function cfa_in_saved
	.cfi_startproc
	push %rbx
	.cfi_def_cfa_offset 16
	.cfi_offset %rbx, -16
	mov %rsp, %rbx
	.cfi_def_cfa_register %rbx
	and $-256, %rsp
	call *%rdi
	mov %rbx, %rsp
	.cfi_def_cfa_register %rsp
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc
end cfa_in_saved

function cfa_in_memory
	.cfi_startproc
	mov %rsp, %rax
	.cfi_def_cfa_register %rax
	sub $16, %rsp
	and $-64, %rsp
	mov %rax, 8(%rsp)
	/* The CFA is *(rsp + 8) + 8. */
	.cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8
	call *%rdi
	mov 8(%rsp), %rsp
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
end cfa_in_memory
#else
function bare_leaf
1:	stp x29, x30, [sp, #-32]!
	mov x29, x0
	mov x30, x0
	ldp x29, x30, [sp], #32
	subs x0, x0, #1
	b.ne 1b
	ret
end bare_leaf

function bare_caller
	mov x12, #4112
	sub sp, sp, x12
	str x30, [sp, #24]
	blr x0
	ldr x30, [sp, #24]
	mov x12, #4112
	add sp, sp, x12
	ret
end bare_caller

function bare_realigned
	stp x29, x30, [sp, #-48]!
	mov x29, sp
	and sp, x29, #-128
	blr x0
	mov sp, x29
	ldp x29, x30, [sp], #48
	ret
end bare_realigned

function cfa_in_scratch
	.cfi_startproc
	mov x9, sp
	.cfi_def_cfa_register x9
	and sp, x9, #-64
1:	subs x0, x0, #1
	b.ne 1b
	mov sp, x9
	.cfi_def_cfa_register sp
	ret
	.cfi_endproc
end cfa_in_scratch

function cfa_in_saved
	.cfi_startproc
	stp x19, x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x19, -16
	.cfi_offset x30, -8
	mov x19, sp
	.cfi_def_cfa_register x19
	and sp, x19, #-256
	blr x0
	mov sp, x19
	.cfi_def_cfa_register sp
	ldp x19, x30, [sp], #16
	.cfi_def_cfa_offset 0
	.cfi_restore x19
	.cfi_restore x30
	ret
	.cfi_endproc
end cfa_in_saved

function cfa_in_memory
	.cfi_startproc
	str x30, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x30, -16
	mov x9, sp
	.cfi_def_cfa_register x9
	sub x10, x9, #16
	and sp, x10, #-64
	str x9, [sp, #8]
	/* The CFA is *(sp + 8) + 16. */
	.cfi_escape 0x0f, 5, 0x8f, 8, 0x06, 0x23, 16
	blr x0
	ldr x9, [sp, #8]
	mov sp, x9
	.cfi_def_cfa sp, 16
	ldr x30, [sp], #16
	.cfi_def_cfa_offset 0
	.cfi_restore x30
	ret
	.cfi_endproc
end cfa_in_memory
#endif

	.section .note.GNU-stack, "", %progbits
