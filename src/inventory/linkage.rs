//! Which images are input for a linker, as opposed to code that is ready to load.

use super::{Image, Kind, Placement, Runtime, Target, Unit};

/// Whether an image has been through a device linker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    /// It has, or needs none.
    Linked,
    /// It is meant for the linker, but a driver can load or link it too.
    Relocatable,
    /// No driver takes it.
    LinkerOnly,
}

impl Target {
    /// For this image in a unit of this runtime and placement.
    pub fn linkage(&self, runtime: Runtime, placement: Placement) -> Linkage {
        // LLVM's runtime compiles the bitcode that a program carries.
        let is_compiled_at_run_time = runtime == Runtime::LlvmOffload
            && matches!(placement, Placement::Registered | Placement::Data);
        match self.kind {
            Kind::Ltoir | Kind::Optixir => Linkage::LinkerOnly,
            Kind::Bitcode if !is_compiled_at_run_time => Linkage::LinkerOnly,
            _ if self.relocatable || placement == Placement::Relocatable => Linkage::Relocatable,
            _ => Linkage::Linked,
        }
    }
}

impl Image {
    /// Whether it is meant for a linker, given the unit that it is in.
    pub fn is_link_input(&self, unit: Option<&Unit>) -> bool {
        unit.is_some_and(|unit| {
            self.target.linkage(unit.runtime, unit.placement) != Linkage::Linked
        })
    }
}
