//! A saved container image: layers, of which each may replace or delete files of those before it.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::{Contents, Unpacker, tar::TarMember};
use crate::formats::{
    limits,
    loader::LoaderFact,
    metadata::{Clue, Fact},
};

const WHITEOUT: &str = ".wh.";
/// Deletes all that earlier layers put in its folder.
const OPAQUE_WHITEOUT: &str = ".wh..wh..opq";

const MAX_MANIFESTS: usize = 256;

pub fn may_be_manifest(name: &str, size: u64) -> bool {
    let is_at_top = !name.contains('/') && name.ends_with(".json");
    size < 1 << 20 && (is_at_top || name.starts_with("blobs/"))
}

/// The members that make up one image.
#[derive(PartialEq)]
struct Manifest {
    config: Option<String>,
    layers: Vec<String>,
}

/// The files that a container would see, or `None` if the archive is not an image.
pub fn flatten(unpacker: &Unpacker, members: &[TarMember]) -> Option<Contents> {
    let by_name: FxHashMap<_, _> = members
        .iter()
        .map(|member| (member.name.as_str(), member))
        .collect();
    let json =
        |name: &str| serde_json::from_slice::<Value>(by_name.get(name)?.manifest.as_ref()?).ok();
    let mut images = json("manifest.json")
        .map(|manifest| docker_images(&manifest))
        .unwrap_or_default();
    if images.is_empty() {
        oci_images(
            &json("index.json")?,
            &json,
            &mut FxHashSet::default(),
            &mut images,
        );
    }
    images.retain(|image| {
        image
            .layers
            .iter()
            .any(|layer| by_name.contains_key(layer.as_str()))
    });
    images.dedup();
    if images.iter().map(|image| image.layers.len()).sum::<usize>() > limits::LAYERS {
        let message = format!(
            "the image has more than the limit of {} layers",
            limits::LAYERS
        );
        return Some(Contents::unreadable(message));
    }
    let mut all = Contents::default();
    for (index, Manifest { config, layers }) in images.iter().enumerate() {
        let mut image = Contents::default();
        for (name, layer) in layers
            .iter()
            .filter_map(|name| Some((name, &by_name.get(name.as_str())?.contents)))
            .take_while(|_| !unpacker.has_stopped())
        {
            // A manifest may name one layer many times.
            let paths = layer.entries.iter().chain(image.paths());
            if unpacker.remember(layer.weight() + paths.map(String::len).sum::<usize>()) {
                apply(name, layer, &mut image);
            }
        }
        let fact = LoaderFact::Image(library_path(config.as_deref().and_then(json)));
        image.clues.push(Clue::new(Fact::Loader(fact)));
        all.absorb(if images.len() == 1 {
            image
        } else {
            image.under(&format!("image {}", index + 1))
        });
    }
    (!images.is_empty()).then_some(all)
}

fn list<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    value[key].as_array().into_iter().flatten()
}

fn library_path(config: Option<Value>) -> Vec<String> {
    let config = config.unwrap_or_default();
    let mut variables = list(&config["config"], "Env").filter_map(Value::as_str);
    let value = variables.find_map(|variable| variable.strip_prefix("LD_LIBRARY_PATH="));
    value
        .into_iter()
        .flat_map(|list| list.split(':'))
        .map(str::to_owned)
        .collect()
}

fn docker_images(manifest: &Value) -> Vec<Manifest> {
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let one = |image: &Value| Manifest {
        config: text(&image["Config"]),
        layers: list(image, "Layers").filter_map(text).collect(),
    };
    manifest.as_array().into_iter().flatten().map(one).collect()
}

fn oci_images(
    index: &Value,
    json: &dyn Fn(&str) -> Option<Value>,
    seen: &mut FxHashSet<String>,
    images: &mut Vec<Manifest>,
) {
    let blob = |descriptor: &Value| {
        Some(format!(
            "blobs/{}",
            descriptor["digest"].as_str()?.replace(':', "/")
        ))
    };
    // Attestations are stored as images whose layers are JSON.
    let is_files = |layer: &&Value| {
        layer["mediaType"]
            .as_str()
            .is_none_or(|kind| kind.contains("tar"))
    };
    images.push(Manifest {
        config: blob(&index["config"]),
        layers: list(index, "layers")
            .filter(is_files)
            .filter_map(blob)
            .collect(),
    });
    for name in list(index, "manifests").filter_map(blob) {
        if let Some(manifest) = (seen.len() < MAX_MANIFESTS && seen.insert(name.clone()))
            .then(|| json(&name))
            .flatten()
        {
            oci_images(&manifest, json, seen, images);
        }
    }
}

fn apply(name: &str, layer: &Contents, image: &mut Contents) {
    // Paths that the layer removes with all below them, and folders that it empties.
    let (mut removed, mut emptied) = (FxHashSet::default(), FxHashSet::default());
    for entry in layer.entries.iter().filter(|entry| !entry.ends_with('/')) {
        let (folder, name) = entry.split_at(entry.rfind('/').map_or(0, |slash| slash + 1));
        if name == OPAQUE_WHITEOUT {
            emptied.insert(folder);
        } else {
            removed.insert(format!(
                "{folder}{}",
                name.strip_prefix(WHITEOUT).unwrap_or(name)
            ));
        }
    }
    image.retain(|path| {
        let mut folders = path
            .match_indices('/')
            .map(|(slash, _)| slash)
            .take(limits::FOLDER_DEPTH);
        let is_gone = |slash| removed.contains(&path[..slash]) || emptied.contains(&path[..=slash]);
        !(removed.contains(path) || emptied.contains("") || folders.any(is_gone))
    });
    let mut added = Contents {
        files: layer.files.clone(),
        programs: layer.programs.clone(),
        // In the image, the layer is no archive any more.
        clues: (layer
            .clues
            .iter()
            .filter(|clue| !clue.path.is_empty())
            .cloned())
        .collect(),
        without_gpu_code: layer.without_gpu_code,
        ..Contents::default()
    };
    added
        .paths_mut()
        .filter(|path| path.is_empty())
        .for_each(|of_layer_itself| name.clone_into(of_layer_itself));
    image.absorb(added);
}
