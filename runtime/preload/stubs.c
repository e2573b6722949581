/* No prototype is assumed: a stub keeps every register that may hold an argument or a result. So
 * the width of integers, hidden lengths of strings and the ways to return a complex number are all
 * the same to it. The frames can be unwound, for exceptions and for cancelled threads. */
#include "preload/stubs.h"

#include "model/library/routine.h"

#define QUOTED(number) #number
#define TEXT(number) QUOTED(number)

_Static_assert(offsetof(struct pollyufc_registers, rax) == 128 &&
                   offsetof(struct pollyufc_registers, words) == 144 &&
                   sizeof(struct pollyufc_registers) == 336,
               "the offsets below");

// clang-format off
__asm__(
    ".macro frame_open name\n"
    "  .type \\name, @function\n"
    "\\name:\n"
    "  .cfi_startproc\n"
    "  push %rbp\n"
    "  .cfi_def_cfa_offset 16\n"
    "  .cfi_offset %rbp, -16\n"
    "  mov %rsp, %rbp\n"
    "  .cfi_def_cfa_register %rbp\n"
    ".endm\n"
    ".macro frame_close name\n"
    "  leave\n"
    "  .cfi_def_cfa %rsp, 8\n"
    "  ret\n"
    "  .cfi_endproc\n"
    "  .size \\name, . - \\name\n"
    ".endm\n"
    ".pushsection .text\n"

    /* The symbol is in r11. */
    "frame_open stub_common\n"
    "  sub $336, %rsp\n"
    "  and $-16, %rsp\n"
    "  .irpc i, 01234567\n  movups %xmm\\i, 16*\\i(%rsp)\n  .endr\n"
    "  mov %rax, 128(%rsp)\n"
    "  mov %rdi, 144(%rsp)\n  mov %rsi, 152(%rsp)\n  mov %rdx, 160(%rsp)\n"
    "  mov %rcx, 168(%rsp)\n  mov %r8, 176(%rsp)\n  mov %r9, 184(%rsp)\n"
    "  mov %r11, %rdi\n  mov %rsp, %rsi\n  lea 8(%rbp), %rdx\n"
    "  call pollyufc_stub_called\n"
    "  movups (%rsp), %xmm0\n  movups 16(%rsp), %xmm1\n"
    "  mov 128(%rsp), %rax\n  mov 136(%rsp), %rdx\n"
    "frame_close stub_common\n"

    ".globl pollyufc_registers_call\n"
    ".hidden pollyufc_registers_call\n"
    "frame_open pollyufc_registers_call\n"
    "  push %rsi\n"
    "  mov %rdi, %r11\n  mov %rsi, %r10\n"
    "  lea (,%rcx,8), %rax\n  sub %rax, %rsp\n  and $-16, %rsp\n"
    "  jrcxz 2f\n"
    "1:mov -8(%rdx,%rcx,8), %rax\n  mov %rax, -8(%rsp,%rcx,8)\n  dec %rcx\n  jnz 1b\n"
    "2:\n"
    "  .irpc i, 01234567\n  movups 16*\\i(%r10), %xmm\\i\n  .endr\n"
    "  mov 128(%r10), %rax\n"
    "  mov 144(%r10), %rdi\n  mov 152(%r10), %rsi\n  mov 160(%r10), %rdx\n"
    "  mov 168(%r10), %rcx\n  mov 176(%r10), %r8\n  mov 184(%r10), %r9\n"
    "  call *%r11\n"
    "  mov -8(%rbp), %r10\n"
    "  movups %xmm0, (%r10)\n  movups %xmm1, 16(%r10)\n"
    "  mov %rax, 128(%r10)\n  mov %rdx, 136(%r10)\n"
    "frame_close pollyufc_registers_call\n"

    /* Until the C library's are known, or while they are looked for. */
    "early_memcpy:\n"
    "early_memmove:\n"
    "  mov %rdi, %rax\n  mov %rdx, %rcx\n"
    "  mov %rdi, %r8\n  sub %rsi, %r8\n  cmp %rdx, %r8\n  jb 1f\n"
    "  rep movsb\n  ret\n"
    "1:movzbl -1(%rsi,%rcx), %edx\n  mov %dl, -1(%rdi,%rcx)\n  dec %rcx\n  jnz 1b\n  ret\n"
    "early_memset:\n"
    "  mov %rdi, %r8\n  mov %esi, %eax\n  mov %rdx, %rcx\n  rep stosb\n  mov %r8, %rax\n  ret\n"

    ".pushsection .data.rel.ro, \"aw\"\n"
    ".balign 8\n"
    ".globl pollyufc_libc_symbols\n"
    ".hidden pollyufc_libc_symbols\n"
    "pollyufc_libc_symbols:\n"
    ".popsection\n"

    ".macro stub_open label\n"
    "  .globl \\label\n"
    "  .type \\label, @function\n"
    "\\label:\n"
    ".endm\n"
    ".macro stub_close label, name\n"
    "  lea .Lsymbol.\\name(%rip), %r11\n"
    "  jmp stub_common\n"
    "  .size \\label, . - \\label\n"
    "  .pushsection .data\n  .balign 8\n.Lsymbol.\\name:\n  .quad 0\n  .asciz \"\\name\"\n"
    "  .popsection\n"
    ".endm\n"
    /* A reference with a version, as to glibc or libgomp, binds only to a symbol without one. */
    ".macro stub_plain name\n"
    "  stub_open \\name\n"
    "  stub_close \\name, \\name\n"
    ".endm\n"
    /* References bind to the oldest version of a symbol even if it is not the default, and dlsym
     * does not. So a program that looks for a BLAS or an MPI finds none here. */
    ".macro stub_versioned name\n"
    "  stub_open pollyufc_stub_\\name\n"
    "  .symver pollyufc_stub_\\name, \\name@POLLYUFC_PRELOAD\n"
    "  stub_close pollyufc_stub_\\name, \\name\n"
    ".endm\n"
    ".macro stub_libc name\n"
    "  stub_plain \\name\n"
    "  .pushsection .data.rel.ro, \"aw\"\n  .quad .Lsymbol.\\name\n  .popsection\n"
    ".endm\n"
    ".macro stub_copy name\n"
    "  .pushsection .data\n  .balign 8\n"
    "  .globl pollyufc_next_\\name\n  .hidden pollyufc_next_\\name\n"
    "pollyufc_next_\\name:\n  .quad early_\\name\n"
    "  .popsection\n"
    "  .balign 16\n"
    "  stub_open \\name\n"
    "  cmp $" TEXT(POLLYUFC_LARGE_COPY_BYTES) ", %rdx\n"
    "  jae 1f\n"
    "  jmp *pollyufc_next_\\name(%rip)\n"
    "1:\n"
    "  stub_close \\name, \\name\n"
    "  .pushsection .data.rel.ro, \"aw\"\n  .quad .Lsymbol.\\name\n  .popsection\n"
    ".endm\n"
    /* Flang's runtime is an archive. */
    ".macro stub family, name\n"
    "  .ifc \\family,STRING\n  stub_copy \\name\n  .exitm\n  .endif\n"
    "  .ifc \\family,SYSTEM\n  stub_libc \\name\n  .exitm\n  .endif\n"
    "  .ifc \\family,OPENMP\n  stub_plain \\name\n  .exitm\n  .endif\n"
    "  .ifc \\family,GFORTRAN\n  stub_plain \\name\n  .exitm\n  .endif\n"
    "  .ifc \\family,FLANG\n  .exitm\n  .endif\n"
    "  .ifc \\family,UNWRAPPED\n  .exitm\n  .endif\n"
    "  stub_versioned \\name\n"
    ".endm\n"

    ".macro spell family, name\n"
#define SPELLING(family, prefix, suffix, interface) \
    "  .ifc \\family," #family "\n  stub " #family ", " prefix "\\name\\()" suffix "\n  .endif\n"
#include "model/library/spellings.def"
    ".endm\n"

#define ROUTINE(family, formula, parameters, ...) \
    ".irp name, " #__VA_ARGS__ "\n.ifnc \\name,_\nspell " #family ", \\name\n.endif\n.endr\n"
#include "model/library/routines.def"

    ".pushsection .data.rel.ro, \"aw\"\n  .quad 0\n  .popsection\n"
    ".popsection\n");
