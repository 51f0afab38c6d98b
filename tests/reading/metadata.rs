//! Which packages there are, and which files are theirs.

use fatscope::inventory::{Package, PackageKind};
use globset::Glob;

use super::{packages::docker_image, *};

const METADATA: &[u8] = b"Metadata-Version: 2.1\nName: My_Pkg\nVersion: 1.0+cu128\n\
    License: one\n        \n        two\nRequires-Dist: nvidia-cublas-cu12==12.8.4.1; os_name == 'x'\n\
    Requires-Dist: Opt.Einsum (>=3) ; extra == 'fast'\n\nRequires-Dist: in-the-description\n";
const VENDORED: &[u8] = b"Name: vendored\nVersion: 2\n";
const KERNEL: &[u8] = b"import triton\n\n@triton.jit\ndef add(): pass\n";
const CONTROL: &str = "Package: libgpu1\nVersion: 1:2.0-1\nArchitecture: amd64\n\
    Pre-Depends: dpkg\nDepends: libc6:any (>= 2.34),\n libcuda1 | libcuda.so.1\n";

/// Each file with GPU code, as `package:path`, or `loose`.
pub fn owners(analysis: &Analysis) -> Vec<String> {
    let packages = &analysis.inventory.packages;
    let owners = analysis.files().iter().map(|file| match &file.membership {
        Some(member) => format!("{}:{}", packages[member.package].name, member.path),
        None => "loose".to_owned(),
    });
    owners.sorted().collect()
}

/// Optional ones end in a question mark.
pub fn requires(package: &Package) -> Vec<String> {
    let requires = package.requires.iter().map(|it| {
        let mark = if it.is_optional { "?" } else { "" };
        format!("{}|{}{mark}", it.name, it.specifier)
    });
    requires.collect()
}

pub fn only_package(analysis: &Analysis) -> &Package {
    analysis.inventory.packages.iter().exactly_one().unwrap()
}

pub fn installed(files: Files) -> Opened {
    let folder = tempdir().unwrap();
    for (name, data) in files {
        write(&folder.path().join("input"), name, data);
    }
    Opened {
        analysis: open_path(&folder.path().join("input")).analysis,
        _folder: Some(folder),
    }
}

/// The same files in a folder, a tar archive and a container image.
pub fn everywhere(files: Files) -> [Opened; 3] {
    let image = docker_image(&files.iter().map(|file| tar(&[*file])).collect_vec());
    [installed(files), open(&gzip(&tar(files))), open(&image)].map(Opened::sound)
}

#[test]
fn a_dist_info_claims_what_its_record_lists() {
    let record = b"pkg/a.so,sha256=x,1\r\n\"pkg/b,c.so\",,\r\n../../bin/tool,,\r\npkg/k.py,,\r\n\
        pkg/version.py,,\r\npkg/_vendor/v-2.dist-info/METADATA,,\r\npkg/_vendor/v.so,,\r\npkg/w.whl,,\r\n";
    let code = library(80);
    let inner_wheel = zip(&[("w-2.dist-info/METADATA", VENDORED), ("w.so", &code)]);
    for opened in everywhere(&[
        ("bin/tool", &code),
        ("lib/site/My_Pkg-1.0.dist-info/METADATA", METADATA),
        ("lib/site/My_Pkg-1.0.dist-info/RECORD", record),
        ("lib/site/pkg/a.so", &code),
        ("lib/site/pkg/b,c.so", &code),
        ("lib/site/pkg/k.py", KERNEL),
        ("lib/site/pkg/version.py", b"cuda: Optional[str] = '12.8'\n"),
        ("lib/site/pkg/unlisted.so", &code),
        ("lib/site/pkg/w.whl", &inner_wheel),
        ("lib/site/pkg/_vendor/v-2.dist-info/METADATA", VENDORED),
        ("lib/site/pkg/_vendor/v-2.dist-info/RECORD", b"v.so,,\n"),
        ("lib/site/pkg/_vendor/v.so", &code),
    ]) {
        let package = only_package(&opened);
        assert_eq!((&*package.version, package.file_count), ("1.0+cu128", 8));
        assert!(Path::new(&package.root).ends_with("input/lib/site"));
        assert_eq!(
            requires(package),
            ["nvidia-cublas-cu12|==12.8.4.1", "opt-einsum|>=3?"]
        );
        assert!(package.has_triton_kernels);
        assert_eq!(package.cuda.unwrap().to_string(), "12.8");
        assert_eq!(
            owners(&opened),
            [
                "loose",
                "my-pkg:../../bin/tool",
                "my-pkg:pkg/_vendor/v.so",
                "my-pkg:pkg/a.so",
                "my-pkg:pkg/b,c.so",
                "my-pkg:pkg/w.whl/w.so"
            ]
        );
    }
}

#[test]
fn a_wheel_claims_all_its_members() {
    let code = library(80);
    let wheel = zip(&[
        ("pkg-1.data/platlib/pkg/a.so", &code),
        ("pkg/v-2.dist-info/METADATA", VENDORED),
        ("pkg/v-2.dist-info/RECORD", b"v.so,,\n"),
        ("pkg/v.so", &code),
        ("pkg/tests/k.py", KERNEL),
        ("pkg/comment.py", b"# use @triton.jit\n"),
        ("pkg/deeper/version.py", b"cuda = '11.8'\n"),
        ("pkg-1.dist-info/METADATA", METADATA),
    ]);
    let opened = open(&wheel).sound();
    let package = only_package(&opened);
    assert_eq!((package.kind, package.file_count), (PackageKind::Python, 8));
    assert_eq!((package.has_triton_kernels, package.cuda), (false, None));
    assert_eq!(owners(&opened), ["my-pkg:pkg/a.so", "my-pkg:pkg/v.so"]);

    let listed = run(folder_with("a", &wheel).path(), &["list", "a", "--json"]).json();
    assert_eq!(listed["files"][0]["package"], "my-pkg");
    assert_eq!(listed["packages"][0]["kind"], "python");
    assert_eq!(listed["packages"][0]["requires"][1]["is_optional"], true);
}

#[test]
fn a_wheel_is_installed_in_a_site_folder_or_by_an_installer() {
    for (root, listed, is_installed) in [
        ("lib/site-packages", "a.py", true),
        ("dist-packages", "a.py", true),
        ("target", "a.dist-info/INSTALLER", true),
        ("unzipped", "a.py", false),
        ("unzipped", "vendored/b.dist-info/INSTALLER", false),
    ] {
        for opened in everywhere(&[
            (&format!("{root}/a.dist-info/METADATA"), METADATA),
            (
                &format!("{root}/a.dist-info/RECORD"),
                format!("{listed},,\n").as_bytes(),
            ),
        ]) {
            assert_eq!(only_package(&opened).is_installed, is_installed, "{root}");
        }
    }
}

#[test]
fn tags_and_hip_are_read_from_a_wheel_and_its_copy() {
    let tag = "cp311-cp311-manylinux_2_17_x86_64.manylinux2014_x86_64";
    let wheel = format!(
        "Wheel-Version: 1.0\r\nTag: {}\r\nTag: {tag}\r\n{}",
        "x".repeat(1000),
        "Tag: py3-none-any\r\n".repeat(1000)
    );
    let files: Files = &[
        ("a.dist-info/METADATA", METADATA),
        ("a.dist-info/RECORD", b"a/version.py,,\n"),
        ("a.dist-info/WHEEL", wheel.as_bytes()),
        (
            "a/version.py",
            b"cuda = None\nhip: Optional[str] = '6.4.43482-0f2d60242'\n",
        ),
    ];
    for opened in everywhere(files).into_iter().chain([open(&zip(files))]) {
        let package = only_package(&opened);
        assert_eq!(
            (&*package.wheel_tags[0], package.wheel_tags.len()),
            (tag, 64)
        );
        assert_eq!(package.hip.unwrap().to_string(), "6.4");
        assert_eq!((package.cuda, package.is_installed), (None, false));
    }
}

#[test]
fn an_egg_info_counts_if_it_lists_files() {
    for opened in everywhere(&[
        ("e-1.egg-info/PKG-INFO", b"Name: e\nVersion: 1\n"),
        ("e-1.egg-info/installed-files.txt", b"../e/a.so\nPKG-INFO\n"),
        ("e-1.egg-info/requires.txt", b"a>=1\n\n[x]\nb\n[:m]\nc\n"),
        ("e/a.so", &library(80)),
        ("source.egg-info/PKG-INFO", VENDORED),
    ]) {
        assert_eq!(requires(only_package(&opened)), ["a|>=1", "b|?", "c|"]);
        assert_eq!(owners(&opened), ["e:e/a.so"]);
    }
}

#[test]
fn a_conda_package_and_its_dist_info_are_one() {
    let [code, metadata] =
        ["pkg/a.so", "p-1.dist-info/METADATA"].map(|path| format!("lib/site-packages/{path}"));
    let record = json!({"name": "Conda_Name", "version": "1", "files": [code, metadata],
        "depends": ["cuda-version >=12.9,<13", "channel::python"]});
    let (record, library) = (record.to_string().into_bytes(), library(80));
    let files: [(&str, &[u8]); 3] = [
        (&code, &library),
        (&metadata, METADATA),
        ("lib/site-packages/p-1.dist-info/RECORD", b"pkg/a.so,,\n"),
    ];
    let with = |name| [&files[..], &[(name, &record[..])]].concat();
    let old_archive = bzip2(&tar(&with("info/index.json")));
    let archive = stored_zip(&[
        ("pkg-p.tar.zst", &zstd(&tar(&files))),
        (
            "info-p.tar.zst",
            &zstd(&tar(&[("info/index.json", &record)])),
        ),
    ]);
    let prefixes = everywhere(&with("conda-meta/p.json"));
    let archives = [open(&old_archive), open(&archive)];
    let is_installed = |opened: &Opened| only_package(opened).is_installed;
    assert!(prefixes.iter().all(is_installed) && !archives.iter().any(is_installed));
    for opened in prefixes.into_iter().chain(archives) {
        let package = only_package(&opened);
        assert_eq!(package.kind, PackageKind::Conda);
        assert!(package.root.ends_with("input"));
        assert_eq!(package.python_names, ["my-pkg"]);
        assert_eq!(requires(package), ["cuda-version|>=12.9,<13", "python|"]);
        assert_eq!(owners(&opened), [format!("Conda_Name:{code}")]);
    }
}

fn deb_with(control_tar: &[u8]) -> Vec<u8> {
    ar(&[
        ("debian-binary", b"2.0\n"),
        ("control.tar.gz", control_tar),
        ("data.tar", &tar(&[("./usr/lib/a.so", &library(80))])),
    ])
}

#[test]
fn a_deb_is_described_by_its_control_file() {
    let control = gzip(&tar(&[("./control", CONTROL.as_bytes())]));
    let opened = open(&deb_with(&control)).sound();
    let package = only_package(&opened);
    assert_eq!((&*package.version, package.file_count), ("1:2.0-1", 1));
    assert!(!package.is_installed);
    assert_eq!(
        requires(package),
        ["dpkg|", "libc6|>= 2.34", "libcuda1|?", "libcuda.so.1|?"]
    );
    assert_eq!(owners(&opened), ["libgpu1:usr/lib/a.so"]);
    assert_eq!(owners(&open(&deb_with(&control[..20])).sound()), ["loose"]);
}

// Windows has no file names with a colon.
#[cfg(unix)]
#[test]
fn dpkg_claims_files_under_either_name_but_no_folders() {
    let status = format!(
        "{CONTROL}Status: install ok installed\n\n\
         Package: gone\nVersion: 1\nStatus: deinstall ok config-files\n"
    );
    let list = b"/.\n/lib\n/lib/a.so\n/usr\n/usr/lib\n/usr/lib/b.so\n";
    let code = library(80);
    for opened in everywhere(&[
        ("usr/lib/a.so", &code),
        ("usr/lib/b.so", &code),
        ("usr/lib/c.so", &code),
        ("var/lib/dpkg/status", status.as_bytes()),
        ("var/lib/dpkg/info/libgpu1:amd64.list", list),
        ("var/lib/dpkg/info/gone.list", b"/usr/lib/c.so\n"),
    ]) {
        assert_eq!(only_package(&opened).file_count, 2);
        assert!(only_package(&opened).is_installed);
        assert_eq!(
            owners(&opened),
            ["libgpu1:usr/lib/a.so", "libgpu1:usr/lib/b.so", "loose"]
        );
    }
}

#[test]
fn a_later_layer_replaces_a_package() {
    let layer = |folder: &str, metadata| {
        tar(&[
            (".wh.old.dist-info", b""),
            (&format!("{folder}.dist-info/METADATA"), metadata),
            (&format!("{folder}.dist-info/RECORD"), b"a.so,,\n"),
            ("a.so", &library(80)),
        ])
    };
    let image = docker_image(&[layer("old", VENDORED), layer("new", METADATA)]);
    let opened = open(&image).sound();
    assert_eq!(only_package(&opened).name, "my-pkg");
    assert_eq!(owners(&opened), ["my-pkg:a.so"]);
}

#[test]
fn metadata_that_is_excluded_or_outside_the_input_is_not_read() {
    let folder = folder_with("a.dist-info/METADATA", METADATA);
    write(folder.path(), "a.dist-info/RECORD", b"a/a.so,,\n");
    write(folder.path(), "a/a.so", &library(80));
    write(folder.path(), "b.dist-info/METADATA", VENDORED);
    write(folder.path(), "b.dist-info/RECORD", b"b.so,,\n");
    write(folder.path(), "b.so", &library(80));
    assert_eq!(owners(&open_path(&folder.path().join("a"))), ["loose"]);
    let policy = Policy {
        exclude: [Glob::new("a.dist-info/**").unwrap()].into(),
        ..Policy::default()
    };
    let inputs = [folder.path().to_owned()];
    let analysis = Analysis::open(&inputs, Members::Drop, &policy, &Progress::default()).unwrap();
    assert_eq!(owners(&analysis), ["loose", "vendored:b.so"]);
}

#[test]
fn damaged_metadata_leaves_files_loose_and_sound() {
    let oversized = [METADATA, &vec![b' '; 32 << 20]].concat();
    let pairs: [(&[u8], &[u8]); 5] = [
        (b"Name: only\n", b"a.so,,\n"),
        (b"\xff\xfe\0", b"a.so,,\n"),
        (b"", b"a.so,,\n"),
        (METADATA, b"a.so,,\n\"cut"),
        (&oversized, b"a.so,,\n"),
    ];
    for (metadata, record) in pairs {
        let opened = installed(&[
            ("a.dist-info/METADATA", metadata),
            ("a.dist-info/RECORD", record),
            ("conda-meta/a.json", &[b'['; 10_000]),
            ("var/lib/dpkg/status", b" no field\n"),
            ("a.so", &library(80)),
        ]);
        assert_eq!(opened.inventory.packages, []);
        assert_eq!(owners(&opened.sound()), ["loose"]);
    }
}

#[test]
fn hostile_metadata_is_bounded_and_stays_in_its_archive() {
    let metadata = format!(
        "Name: a\nVersion: 1{}\n{}",
        "é".repeat(1000),
        "Requires-Dist: b\n".repeat(20_000)
    );
    let archive = tar(&[
        ("a.dist-info/METADATA", metadata.as_bytes()),
        ("a.dist-info/RECORD", b"../x.so,,\nb.dist-info/METADATA,,\n"),
        ("b.dist-info/METADATA", VENDORED),
        ("b.dist-info/RECORD", b"b.so,,\n"),
    ]);
    let opened = installed(&[("a.tar", &archive), ("x.so", &library(80))]);
    let [hostile, neighbour] = &opened.inventory.packages[..] else {
        panic!("{:?}", opened.inventory.packages.len())
    };
    assert_eq!(
        (hostile.version.len(), hostile.requires.len()),
        (255, 10_000)
    );
    assert_eq!(neighbour.name, "vendored");
    assert_eq!(owners(&opened), ["loose"]);
}
