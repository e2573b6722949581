; A size that the program never uses may be poison, and is then no safe divisor, even where scalar
; evolution knows that it is not zero. Here %step is 0, outside its range,
; and the inner loop never runs.
; RUN: %build_recorder
; RUN: %ufc_opt -passes=pollyufc -pollyufc-transform=none %s -o %t.bc
; RUN: clang -w %t.bc %recorder -o %t && %t | FileCheck %s
; CHECK: enter strided
; CHECK: exit strided

target triple = "x86_64-pc-linux-gnu"

@flags = global [8192 x i64] zeroinitializer

define void @strided(i64 %rows, i64 %n, i64 range(i64 1, 100) %step, ptr %out) noinline {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %slot = getelementptr i64, ptr @flags, i64 %i
  %flag = load i64, ptr %slot
  %runs = icmp ne i64 %flag, 0
  br i1 %runs, label %before, label %latch
before:
  %count = udiv i64 %n, %step
  br label %inner
inner:
  %j = phi i64 [ 0, %before ], [ %j.next, %inner ]
  %cell = getelementptr i64, ptr %out, i64 %j
  store i64 %i, ptr %cell
  %j.next = add i64 %j, 1
  %last = icmp eq i64 %j, %count
  br i1 %last, label %latch, label %inner
latch:
  %i.next = add i64 %i, 1
  %done = icmp eq i64 %i.next, %rows
  br i1 %done, label %exit, label %outer
exit:
  ret void
}

define i32 @main() {
  call void @strided(i64 8192, i64 100, i64 0, ptr null)
  ret i32 0
}
