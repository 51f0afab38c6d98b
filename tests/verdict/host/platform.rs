//! The processor, system, C library and Python that the files are built for.

use crate::{
    Opened,
    binary::{Binary, kernels, plain},
    open,
    site::Site,
};

const X86_64: u16 = 62;
const AARCH64: u16 = 183;

fn wheel(binary: Binary) -> Opened {
    let site = Site::new().package("ops", &[]);
    site.binary("ops/libops.so", binary).open()
}

#[test]
fn a_wheel_or_a_library_must_suit_a_platform_that_is_known() {
    let binary = kernels().cpu(X86_64);
    for opened in [wheel(binary), open(&[&binary.linked_as("libops.so")])] {
        opened.is_healthy("sm_80 platform=linux-x86_64");
        opened.alarm("sm_80 platform=linux-aarch64", "fails wrong-platform");
        opened.alarm("sm_80 platform=windows-x86_64", "fails wrong-platform");
        opened.is_healthy("sm_80");
        opened.finding("sm_80", "note platform-unchecked");
    }
}

#[test]
fn a_jetson_implies_arm() {
    wheel(kernels().cpu(X86_64)).alarm("jetson-agx-orin", "fails wrong-platform");
    wheel(kernels().cpu(AARCH64)).is_healthy("jetson-agx-orin cuda=13.2");
}

#[test]
fn a_folder_may_hold_builds_for_several_processors() {
    let opened = (Site::new().binary("x86/libops.so", kernels().cpu(X86_64)))
        .binary("arm/libops.so", kernels().cpu(AARCH64))
        .open();
    opened.is_healthy("sm_80 platform=linux-aarch64");
    opened.alarm("sm_80 platform=linux-ppc64le", "fails wrong-platform");
}

#[test]
fn the_wrong_platform_is_told_without_the_libraries_that_it_lacks() {
    let site = Site::installed().package("ops", &[]);
    let site = site.binary("ops/libops.so", kernels().needs(&["libc10.so"]).cpu(X86_64));
    let alarms = site.open().alarms("sm_80 platform=linux-aarch64");
    assert_eq!(alarms, ["fails wrong-platform"]);
}

#[test]
fn an_installed_package_must_suit_most_of_its_neighbours() {
    let with = |cpu| {
        let site = Site::installed().package("ops", &[]);
        let site = site.binary("ops/_core.so", kernels().module().cpu(cpu));
        let add = |site: Site, name| {
            (site.package(name, &[])).binary(&format!("{name}.so"), plain().module().cpu(X86_64))
        };
        ["one", "two"].into_iter().fold(site, add).open()
    };
    with(X86_64).is_healthy("sm_80");
    let finding = with(AARCH64).alarm("sm_80", "fails wrong-platform");
    assert_eq!(finding["basis"], "inferred");
}

#[test]
fn the_c_library_must_be_of_the_right_kind_and_new_enough() {
    let binary = kernels().cpu(X86_64).imports(&["malloc"]);
    let glibc = wheel(binary.needs(&["libc.so.6"]).wanted_version("GLIBC_2.28"));
    glibc.is_healthy("sm_80 platform=manylinux_2_28_x86_64");
    glibc.is_healthy("sm_80 platform=manylinux_2_35_x86_64");
    for platform in ["manylinux_2_9_x86_64", "musllinux_1_2_x86_64"] {
        glibc.alarm(
            &format!("sm_80 platform={platform}"),
            "fails wrong-c-library",
        );
    }
    let note = glibc.finding("sm_80 platform=linux-x86_64", "note platform-unchecked");
    assert_eq!(note["evidence"]["glibc"], "2.28");

    let musl = wheel(binary.needs(&["libc.musl-x86_64.so.1"]));
    musl.is_healthy("sm_80 platform=musllinux_1_2_x86_64");
    musl.alarm(
        "sm_80 platform=manylinux_2_28_x86_64",
        "fails wrong-c-library",
    );
}

fn for_python(site: Site, tag: &str, module: &str) -> Opened {
    (site.package("ops", &[]))
        .info("WHEEL", &format!("Tag: {tag}-linux_x86_64\n"))
        .binary(&format!("ops/_C.{module}.so"), kernels().module())
        .open()
}

#[test]
fn python_is_wrong_only_if_both_the_tags_and_the_modules_say_so() {
    let with = |tag, module| for_python(Site::under("lib/python3.12/site-packages"), tag, module);
    let [old, new] = ["311", "312"].map(|it| format!("cpython-{it}-x86_64-linux-gnu"));
    let finding = with("cp311-cp311", &old).alarm("sm_80", "fails wrong-python");
    assert_eq!(finding["evidence"]["built_for"], "3.11");
    assert_eq!(finding["evidence"]["python"], "3.12");
    with("cp312-cp312", &new).is_healthy("sm_80");
    with("cp311-cp311", &new).is_healthy("sm_80");
    with("cp39-abi3", &old).is_healthy("sm_80");
    with("cp311-cp311", "abi3").is_healthy("sm_80");
}

#[test]
fn a_wheel_is_held_to_the_machines_python_and_an_environment_to_its_own() {
    let with = |site| for_python(site, "cp311-cp311", "cpython-311-x86_64-linux-gnu");
    let wheel = with(Site::new());
    wheel.is_healthy("sm_80");
    wheel.is_healthy("sm_80 python=3.11");
    wheel.alarm("sm_80 python=3.12", "fails wrong-python");
    with(Site::under("lib/python3.11/site-packages")).is_healthy("sm_80 python=3.12");
}

#[test]
fn where_no_folder_names_the_python_most_packages_do() {
    let beside = |minor: &str| {
        let add = |site: Site, name| {
            let module = format!("{name}.cpython-3{minor}-x86_64-linux-gnu.so");
            (site.package(name, &[]))
                .info(
                    "WHEEL",
                    &format!("Tag: cp3{minor}-cp3{minor}-linux_x86_64\n"),
                )
                .binary(&module, plain().module())
        };
        let site = ["one", "two"].into_iter().fold(Site::installed(), add);
        for_python(site, "cp311-cp311", "cpython-311-x86_64-linux-gnu")
    };
    beside("11").is_healthy("sm_80");
    let finding = beside("12").alarm("sm_80", "fails wrong-python");
    assert_eq!(finding["basis"], "inferred");
}
