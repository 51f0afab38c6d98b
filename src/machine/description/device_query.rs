//! `deviceQuery`, from NVIDIA's CUDA samples.

use super::{
    gpu_list::{GpuList, Sighting, View, compute_capability, index_and_colon},
    text::{Cursor, Text, with_details},
};
use crate::inventory::Vendor;

pub fn read(text: &Text) -> Vec<GpuList> {
    let headings = text
        .after_word("device ")
        .filter(|place| heading(*place).is_some());
    let devices = with_details(headings, text.after("major/minor version number:")).filter_map(
        |(place, number)| {
            let (index, name) = heading(place)?;
            let arch = number.and_then(|number| compute_capability(number.number().0));
            let sighting = match arch {
                Some(_) => Sighting::new(Vendor::Nvidia, &name, arch),
                None => Sighting::if_gpu_name(&name)?,
            };
            Some((index, sighting))
        },
    );
    GpuList::by_index(View::Visible, devices)
}

/// Reads the `0: "Orin"` after `Device`.
fn heading(place: Cursor) -> Option<(u32, String)> {
    let (index, rest) = index_and_colon(place)?;
    Some((index, rest.skip("\"")?.value_before(&["\""])))
}
