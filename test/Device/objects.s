# The loader of host code. Each `sed` gives the object something that it must refuse.
# DEFINE: %{load} = %s | llvm-mc -triple=x86_64-linux -filetype=obj -o %t.o && \
# DEFINE:   %link-object %t.o | FileCheck %s --check-prefix
# RUN: cat %{load}=RIGHT
# RUN: %link-object %t.o --damage | FileCheck %s --check-prefix=DAMAGED
# RUN: %link-object %s | FileCheck %s --check-prefix=TEXT
# RUN: sed s/ilogb/absent/ %{load}=IMPORT
# RUN: sed s/nereid_resume/other/ %{load}=ENTRY
# RUN: sed 's/^.data/.section .both,"awx"/' %{load}=BOTH
# RUN: sed 's/.quad one/.long one/' %{load}=TYPE

# RIGHT: result: 1114
# DAMAGED: cuts that load: 0
# DAMAGED: refused changes: {{[1-9]}}
# TEXT: isn't a relocatable ELF object for x86-64
# IMPORT: it needs 'absent'
# ENTRY: it has no function
# BOTH: both writable and executable
# TYPE: a relocation has the unsupported type 10

.text
.globl nereid_resume
nereid_resume:
  push %rbx
  movsd eight(%rip), %xmm0
  call ilogb@PLT                    # 3
  mov %eax, %ebx
  mov $-10, %edi
  call *abs@GOTPCREL(%rip)          # 10
  add %eax, %ebx
  mov pointer(%rip), %rax
  add (%rax), %ebx                  # 1
  mov hundred@GOTPCREL(%rip), %rax
  add (%rax), %ebx                  # 100
  addl $1000, zero(%rip)
  add zero(%rip), %ebx              # 1000
  mov %ebx, %eax
  pop %rbx
  ret

.section .rodata
.p2align 6
eight: .double 8
one: .long 1
hundred: .long 100

.data
pointer: .quad one

.bss
zero: .zero 4
