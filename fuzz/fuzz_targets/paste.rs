//! A pasted machine description.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    if let Ok(machine) = fatscope::machine::read_description(data) {
        machine.to_json();
    }
});
