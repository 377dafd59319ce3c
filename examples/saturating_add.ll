; Its name is its specification: u8 + u8, saturating.
define i8 @u8_add_sat_u8(i8 %a, i8 %b) {
  %sum = add i8 %a, %b
  %wrapped = icmp ult i8 %sum, %a
  %result = select i1 %wrapped, i8 255, i8 %sum
  ret i8 %result
}
