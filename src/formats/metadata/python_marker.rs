//! What the marker of a Python requirement says about extras and platforms.

use itertools::iproduct;
use pep508_rs::{MarkerTree, MarkerTreeKind, MarkerValueString};

use crate::inventory::{Cpu, Platform, System};

const SYSTEMS: [System; 3] = [System::Linux, System::Windows, System::Macos];
const CPUS: [Cpu; 5] = [
    Cpu::X86_64,
    Cpu::Aarch64,
    Cpu::Ppc64le,
    Cpu::X86,
    Cpu::Other,
];

pub fn names_extra(marker: &MarkerTree) -> bool {
    matches!(marker.kind(), MarkerTreeKind::Extra(_)) || any_branch(marker, names_extra)
}

/// Those on which it is false, whatever its other conditions come to.
pub fn excluded_platforms(marker: &MarkerTree) -> Vec<Platform> {
    iproduct!(SYSTEMS, CPUS)
        .map(|(system, cpu)| Platform { system, cpu })
        .filter(|&platform| !can_hold(marker, platform))
        .collect()
}

fn can_hold(marker: &MarkerTree, platform: Platform) -> bool {
    let value = |key| value_on(platform, key);
    let decided = match marker.kind() {
        MarkerTreeKind::True => return true,
        MarkerTreeKind::String(node) => value(node.key()).and_then(|value| {
            let mut branches = node.children();
            Some(branches.find(|(range, _)| range.contains(value))?.1)
        }),
        MarkerTreeKind::In(node) => {
            value(node.key()).map(|value| node.edge(node.value().contains(value)))
        }
        MarkerTreeKind::Contains(node) => {
            value(node.key()).map(|value| node.edge(value.contains(node.value())))
        }
        MarkerTreeKind::False | MarkerTreeKind::Version(_) | MarkerTreeKind::Extra(_) => None,
    };
    match decided {
        Some(branch) => can_hold(&branch, platform),
        None => any_branch(marker, |branch| can_hold(branch, platform)),
    }
}

fn any_branch(marker: &MarkerTree, test: impl Fn(&MarkerTree) -> bool) -> bool {
    match marker.kind() {
        MarkerTreeKind::True | MarkerTreeKind::False => false,
        MarkerTreeKind::Version(node) => node.edges().any(|(_, branch)| test(&branch)),
        MarkerTreeKind::String(node) => node.children().any(|(_, branch)| test(&branch)),
        MarkerTreeKind::In(node) => node.children().any(|(_, branch)| test(&branch)),
        MarkerTreeKind::Contains(node) => node.children().any(|(_, branch)| test(&branch)),
        MarkerTreeKind::Extra(node) => node.children().any(|(_, branch)| test(&branch)),
    }
}

/// What Python reports there. `None` where the platform does not tell.
fn value_on(platform: Platform, key: &MarkerValueString) -> Option<&'static str> {
    use MarkerValueString::*;
    let (sys_platform, platform_system, os_name) = match platform.system {
        System::Linux => ("linux", "Linux", "posix"),
        System::Windows => ("win32", "Windows", "nt"),
        System::Macos => ("darwin", "Darwin", "posix"),
    };
    match key {
        SysPlatform | SysPlatformDeprecated => Some(sys_platform),
        PlatformSystem => Some(platform_system),
        OsName | OsNameDeprecated => Some(os_name),
        PlatformMachine | PlatformMachineDeprecated => machine(platform),
        _ => None,
    }
}

fn machine(Platform { system, cpu }: Platform) -> Option<&'static str> {
    Some(match (system, cpu) {
        (System::Windows, Cpu::X86_64) => "AMD64",
        (System::Windows, Cpu::Aarch64) => "ARM64",
        (System::Windows, Cpu::X86) => "x86",
        (System::Macos, Cpu::Aarch64) => "arm64",
        (_, Cpu::X86_64) => "x86_64",
        (_, Cpu::Aarch64) => "aarch64",
        (_, Cpu::Ppc64le) => "ppc64le",
        (_, Cpu::X86) => "i686",
        (_, Cpu::Other) => return None,
    })
}
