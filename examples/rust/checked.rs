//! Checked arithmetic, exported under names that state what each function must compute.
#![no_std]
#![allow(improper_ctypes_definitions)]

/// Panics on overflow, given `-C overflow-checks=on`.
#[no_mangle]
pub extern "C" fn i64_mul_i64(a: i64, b: i64) -> i64 {
    a * b
}

/// Rust counts `MIN % -1` as overflow, which verify.toml states as a policy.
#[no_mangle]
pub extern "C" fn i32_rem_i32(a: i32, b: i32) -> i32 {
    a % b
}

#[no_mangle]
pub extern "C" fn flag_u64_add_i64(a: u64, b: i64) -> (u64, bool) {
    let (sum, carry) = a.overflowing_add(b as u64);
    (sum, carry ^ (b < 0))
}

#[no_mangle]
pub extern "C" fn opt_i64_to_u32(a: i64) -> Option<u32> {
    (a as u64 >> 32 == 0).then_some(a as u32)
}

#[no_mangle]
pub extern "C" fn i16_sub_sat_i16(a: i16, b: i16) -> i16 {
    a.checked_sub(b).unwrap_or(if b < 0 { i16::MAX } else { i16::MIN })
}
