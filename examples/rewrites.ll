; x * 8 / 8 is x, if the product is poison on signed overflow.
define i64 @src_scale(i64 %x) {
  %scaled = mul nuw nsw i64 %x, 8
  %back = sdiv i64 %scaled, 8
  ret i64 %back
}

define i64 @tgt_scale(i64 %x) {
  ret i64 %x
}

; A loop that flips a bit n times. Its proof needs the invariant `%bit == %i & 1`.
define i32 @src_parity(i32 noundef %n) {
  %low = and i32 %n, 1
  ret i32 %low
}

define i32 @tgt_parity(i32 noundef %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %bit = phi i32 [ 0, %entry ], [ %flipped, %body ]
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %flipped = sub i32 1, %bit
  %next = add i32 %i, 1
  br label %head
done:
  ret i32 %bit
}
