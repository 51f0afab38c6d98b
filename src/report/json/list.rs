//! The document of `list`.

use super::{Lazy, SCHEMA, programs};
use crate::{
    analysis::{Analysis, ImageRef},
    inventory::{Compression, Feature, Kernel, Kind, Name, Packing, Placement, Problem, Version},
};
use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
struct List<Files> {
    schema: u32,
    files: Files,
    without_gpu_code: usize,
    programs: Vec<Value>,
}

#[derive(Serialize)]
struct ListedFile<'a, Images> {
    path: &'a str,
    format: &'a str,
    size: u64,
    gpu_libraries: &'a [String],
    cuda_runtime: Option<Version>,
    kpack_archives: &'a Option<Vec<String>>,
    images: Images,
    problems: Vec<Problem>,
}

#[derive(Serialize)]
struct ListedImage<'a> {
    id: String,
    kind: Kind,
    arch: Option<String>,
    ptx_isa: Option<Version>,
    compression: Compression,
    container: Option<String>,
    toolkit: Option<Version>,
    offset: u64,
    stored_size: u64,
    size: u64,
    section: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<&'a str>,
    abi: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    spirv_version: Option<Version>,
    debug: bool,
    obfuscated: bool,
    concatenated: bool,
    link_input: bool,
    host: Option<&'a str>,
    identifier: Option<&'a str>,
    options: Option<&'a str>,
    needs: &'a [Feature],
    #[serde(skip_serializing_if = "Option::is_none")]
    sha256: Option<Option<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernels: Option<Option<&'a [Kernel]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    undefined: Option<Vec<&'a str>>,
}

pub fn list(analysis: &Analysis, kernels: bool, hashes: bool) -> impl Serialize {
    let listed = move |at: ImageRef, is_relocatable: bool| {
        let (file, image, payload) = (
            &analysis.files()[at.file],
            analysis.image(at),
            analysis.sound_payload(at),
        );
        let (target, build, container) = (
            &image.target,
            &image.build,
            image.container.map(|index| &file.containers[index]),
        );
        ListedImage {
            id: file.image_id(at.image),
            kind: target.kind,
            arch: target.arch_name(),
            ptx_isa: target.ptx_isa(),
            compression: target.compression,
            container: image.container.map(|index| file.container_name(index)),
            toolkit: analysis.toolkit(at),
            offset: image.offset,
            stored_size: image.stored_size,
            size: image.size(),
            section: container.and_then(|container| container.section.as_deref()),
            member: container.and_then(|container| container.member.as_deref()),
            abi: target.abi,
            spirv_version: target.isa.filter(|_| target.kind == Kind::Spirv),
            debug: build.debug,
            obfuscated: build.obfuscated,
            concatenated: target.packing == Packing::Concatenated,
            link_input: is_relocatable
                || target.relocatable
                || matches!(target.kind, Kind::Ltoir | Kind::Optixir),
            host: build.host,
            identifier: build.identifier.as_deref(),
            options: build.options.as_deref(),
            needs: &target.needs,
            sha256: hashes.then(|| analysis.sha256(at)),
            kernels: kernels.then(|| payload?.kernels.as_deref()),
            undefined: payload
                .filter(|_| kernels)
                .map(|payload| payload.undefined.iter().map(Name::mangled).collect()),
        }
    };
    let files = move || {
        analysis
            .files()
            .iter()
            .enumerate()
            .map(move |(index, file)| ListedFile {
                path: &file.path,
                format: file.format,
                size: file.size(),
                gpu_libraries: &file.links.gpu_libraries,
                cuda_runtime: file.links.cuda_runtime,
                kpack_archives: &file.links.kpack_archives,
                images: Lazy(move || {
                    let mut relocatable = vec![false; file.images.len()];
                    let units = file
                        .units
                        .iter()
                        .filter(|unit| unit.placement == Placement::Relocatable);
                    units
                        .flat_map(|unit| &unit.images)
                        .for_each(|&image| relocatable[image] = true);
                    relocatable
                        .into_iter()
                        .enumerate()
                        .map(move |(image, is_relocatable)| {
                            listed(ImageRef { file: index, image }, is_relocatable)
                        })
                }),
                problems: analysis.problems(index),
            })
    };
    List {
        schema: SCHEMA,
        files: Lazy(files),
        without_gpu_code: analysis.inventory.without_gpu_code,
        programs: programs(analysis),
    }
}
