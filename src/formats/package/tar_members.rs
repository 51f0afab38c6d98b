//! Puts the members of a tar archive together: as a container image, or as they are.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Contents, Unpacker,
    container_image::{self, is_blob},
};
use crate::formats::{
    loader::LoaderFact,
    metadata::{self, Fact},
    unread::{Name, Unread},
};

pub struct TarMember {
    pub name: String,
    pub contents: Contents,
    /// The text of a member that may describe a container image.
    pub manifest: Option<Vec<u8>>,
}

/// `index` has the archive's paths, links and problems.
pub fn assemble(
    unpacker: &Unpacker,
    mut index: Contents,
    mut members: Vec<TarMember>,
    depth: usize,
) -> Contents {
    index.mark_as_archive(false, members.len());
    if let Some((image, layers)) = as_image(unpacker, &index, &members) {
        index.absorb(image);
        members.retain(|member| !is_blob(&member.name) && !layers.contains(&member.name));
    } else if depth == 1 {
        index.absorb(dangling_links(&index));
    }
    for member in members {
        index.absorb(unpacker.named(member.contents, &member.name));
    }
    index
}

/// Each link, and the path that it leads to.
fn links(index: &Contents) -> impl Iterator<Item = (&str, String)> {
    index.clues.iter().filter_map(|clue| {
        let Fact::Loader(LoaderFact::Link(target)) = &*clue.fact else {
            return None;
        };
        let mut parts = Vec::new();
        for part in metadata::split(&clue.path)
            .0
            .split('/')
            .chain(target.split('/'))
        {
            match part {
                "" | "." => {}
                ".." => _ = parts.pop()?,
                _ => parts.push(part),
            }
        }
        Some((clue.path.as_str(), parts.join("/")))
    })
}

/// With the names of its layers.
fn as_image(
    unpacker: &Unpacker,
    index: &Contents,
    members: &[TarMember],
) -> Option<(Contents, FxHashSet<String>)> {
    members.iter().find(|member| member.manifest.is_some())?;
    let mut by_name: FxHashMap<_, _> = members
        .iter()
        .map(|member| (member.name.as_str(), member))
        .collect();
    // Docker writes a layer that it has already written as a link.
    for (name, target) in links(index) {
        if let Some(&member) = by_name.get(target.as_str()) {
            by_name.insert(name, member);
        }
    }
    let mut layers = FxHashSet::default();
    let mut layer = |name: &str| {
        let member = by_name.get(name)?;
        layers.insert(member.name.clone());
        Some(&member.contents)
    };
    let json = |name: &str| serde_json::from_slice(by_name.get(name)?.manifest.as_ref()?).ok();
    container_image::flatten(unpacker, &mut layer, &json).map(|image| (image, layers))
}

/// Only those within one folder: any other may lead through a link, or out of the archive.
fn dangling_links(index: &Contents) -> Contents {
    let entries: FxHashSet<_> = index
        .entries
        .iter()
        .map(|entry| entry.trim_end_matches('/'))
        .collect();
    let mut dangling = Contents::default();
    for (name, target) in links(index).filter(|(name, _)| Name::of(name).is_some()) {
        if metadata::split(name).0 == metadata::split(&target).0
            && !entries.contains(target.as_str())
        {
            dangling.absorb(Contents::unread(Unread::DANGLING_LINK, None).under(name));
        }
    }
    dangling
}
