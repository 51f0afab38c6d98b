//! A saved container image, whose system is all there is.

use serde_json::json;
use tar::{Builder, EntryType, Header};

use super::names;
use crate::{
    Opened,
    binary::{Binary, kernels, plain},
    open,
};

const NEEDED: &str = "libmodel.so.1";

pub struct Layer(Builder<Vec<u8>>);

impl Layer {
    fn new() -> Self {
        Self(Builder::new(Vec::new()))
    }

    /// A system with a merged `/usr`, and a program that needs one more library.
    pub fn base() -> Self {
        Self::with_program(kernels())
    }

    fn with_program(program: Binary) -> Self {
        (Self::new().symlink("lib", "usr/lib"))
            .binary("usr/lib/libc.so.6", plain())
            .binary(
                "opt/app/serve",
                program.program().needs(&[NEEDED, "libc.so.6"]),
            )
    }

    pub fn file(mut self, path: &str, bytes: &[u8]) -> Self {
        let mut header = Header::new_gnu();
        header.set_size(bytes.len() as u64);
        self.0.append_data(&mut header, path, bytes).unwrap();
        self
    }

    fn binary(self, path: &str, binary: Binary) -> Self {
        self.file(path, &binary.linked_as(path))
    }

    pub fn symlink(self, path: &str, target: &str) -> Self {
        self.link(EntryType::Symlink, path, target)
    }

    fn link(mut self, kind: EntryType, path: &str, target: &str) -> Self {
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(0);
        self.0.append_link(&mut header, path, target).unwrap();
        self
    }

    fn bytes(self) -> Vec<u8> {
        self.0.into_inner().unwrap()
    }
}

/// As `docker save` lays it out.
pub fn image<const N: usize>(layers: [Layer; N], variables: &[&str]) -> Opened {
    let names: Vec<_> = (0..N).map(|index| format!("{index}/layer.tar")).collect();
    let manifest = json!([{"Config": "config.json", "Layers": names}]).to_string();
    let config = json!({"config": {"Env": variables}}).to_string();
    let archive = (Layer::new().file("manifest.json", manifest.as_bytes()))
        .file("config.json", config.as_bytes());
    let add = |archive: Layer, (name, layer): (&String, Layer)| archive.file(name, &layer.bytes());
    open(&[&names.iter().zip(layers).fold(archive, add).bytes()])
}

/// An `ld.so.cache` with one entry.
pub fn cache(name: &str, path: &str) -> Vec<u8> {
    let strings = 48 + 24;
    let header = [1, 0, 0, 0, 0, 0, 0];
    let entry = [0x303, strings, strings + name.len() as u32 + 1, 0, 0, 0];
    let numbers = header.into_iter().chain(entry).flat_map(u32::to_le_bytes);
    let bytes = b"glibc-ld.so.cache1.1".iter().copied().chain(numbers);
    bytes.chain(format!("{name}\0{path}\0").bytes()).collect()
}

fn with_library_in_opt() -> Layer {
    Layer::base().binary("opt/model/libmodel.so.1", plain())
}

#[track_caller]
pub fn assert_lacks_the_library(opened: &Opened) {
    let finding = opened.alarm("sm_80", "fails missing-library");
    assert_eq!(names(&finding), [NEEDED]);
    assert_eq!(finding["evidence"]["looked"], "image");
}

#[test]
fn a_library_must_be_where_the_images_loader_looks() {
    assert_lacks_the_library(&image([with_library_in_opt()], &[]));
    let variable = "LD_LIBRARY_PATH=/usr/local/nvidia/lib:/opt/model";
    image([with_library_in_opt()], &["PATH=/bin", variable]).is_healthy("sm_80");

    let cached = cache(NEEDED, "/opt/model/libmodel.so.1");
    for (path, bytes) in [
        ("etc/ld.so.cache", &cached[..]),
        ("etc/ld.so.conf.d/model.conf", b"# Ours\n/opt/model\n"),
        ("etc/ld.so.conf.d/model.conf", b"/opt/model # Ours\n"),
        (
            "etc/ld.so.conf",
            b"include /etc/ld.so.conf.d/*.conf\n/opt/model\n",
        ),
    ] {
        image([with_library_in_opt().file(path, bytes)], &[]).is_healthy("sm_80");
    }
}

#[test]
fn a_run_path_counts_from_the_images_root() {
    for runpath in [
        "/opt/model",
        "$ORIGIN/../model",
        "$ORIGIN/../../../../opt/model",
    ] {
        let layer = Layer::with_program(kernels().runpath(runpath));
        image([layer.binary("opt/model/libmodel.so.1", plain())], &[]).is_healthy("sm_80");
    }
}

#[test]
fn links_of_each_kind_are_followed() {
    let with = |kind, target| {
        let layer = Layer::base().binary("opt/model-2/libmodel.so.1.2", plain());
        let layer = (layer.symlink("opt/model", "/etc/alternatives/model"))
            .symlink("etc/alternatives/model", "/opt/model-2");
        image([layer.link(kind, "usr/lib/libmodel.so.1", target)], &[])
    };
    for (kind, target) in [
        (EntryType::Link, "opt/model-2/libmodel.so.1.2"),
        (EntryType::Symlink, "../../opt/model-2/libmodel.so.1.2"),
        (EntryType::Symlink, "/opt/model/libmodel.so.1.2"),
        (EntryType::Symlink, "../../../../opt/model/libmodel.so.1.2"),
    ] {
        with(kind, target).is_healthy("sm_80");
    }
    assert_lacks_the_library(&with(EntryType::Symlink, "libmodel.so.1.2"));
}

#[test]
fn the_cache_may_name_a_file_through_the_merged_usr() {
    let layer = Layer::base().binary("usr/lib/model/libmodel.so.1", plain());
    let layer = layer.file(
        "etc/ld.so.cache",
        &cache(NEEDED, "/lib/model/libmodel.so.1"),
    );
    image([layer], &[]).is_healthy("sm_80");
}

#[test]
fn a_later_layer_may_delete_or_replace_a_link() {
    let linked =
        || with_library_in_opt().symlink("usr/lib/libmodel.so.1", "/opt/model/libmodel.so.1");
    image([linked(), Layer::new().file("etc/motd", b"")], &[]).is_healthy("sm_80");
    let deleting = Layer::new().file("usr/lib/.wh.libmodel.so.1", b"");
    assert_lacks_the_library(&image([linked(), deleting], &[]));
    let replacing = Layer::new().symlink("usr/lib/libmodel.so.1", "/nowhere");
    assert_lacks_the_library(&image([linked(), replacing], &[]));
}

#[test]
fn layers_without_a_c_library_leave_the_system_open() {
    let layer = Layer::new().binary("serve", kernels().program().needs(&[NEEDED, "libc.so.6"]));
    let finding = image([layer], &[]).alarm("sm_80", "unknown missing-library");
    assert_eq!(names(&finding), [NEEDED]);

    let program = kernels().program().needs(&[NEEDED]).runpath("/opt");
    let layer = (Layer::new().binary("serve", program)).binary("opt/libmodel.so.1", plain());
    image([layer], &[]).is_healthy("sm_80");
}

#[test]
fn an_image_brings_its_own_system_and_c_library() {
    let opened = image(
        [Layer::base().binary("usr/lib/libmodel.so.1", plain())],
        &[],
    );
    opened.is_healthy("sm_80 platform=windows");
    opened.is_healthy("sm_80 here");
}

#[test]
fn a_stub_on_the_images_library_path_shadows_the_driver() {
    let with = |variables: &[&str]| {
        let layer = (Layer::base().binary("usr/lib/libmodel.so.1", plain()))
            .binary("cuda/stubs/libcuda.so", plain())
            .symlink("cuda/stubs/libcuda.so.1", "libcuda.so");
        image([layer], variables)
    };
    with(&[]).is_healthy("sm_80");
    let shadowed = with(&["LD_LIBRARY_PATH=/cuda/stubs"]);
    shadowed.alarm("sm_80", "fails stub-driver");
    shadowed.alarm("sm_80 here", "fails stub-driver");
}

#[test]
fn a_fix_names_a_folder_as_the_container_sees_it() {
    let library = |version| plain().exports(&["start"]).version(version);
    let with = |variables: &[&str]| {
        let layer = Layer::with_program(kernels().imports(&["start"]).wanted_version("V2"))
            .binary("usr/lib/libmodel.so.1", library("V2"))
            .binary("opt/old/libmodel.so.1", library("V1"));
        image([layer], variables)
    };
    with(&[]).is_healthy("sm_80");
    let opened = with(&["LD_LIBRARY_PATH=/opt/old"]);
    opened.alarm("sm_80", "fails missing-symbol");
    assert_eq!(
        opened.fix("sm_80", "take-off-library-path")["folder"],
        "/opt/old"
    );
}
