//! What a row stands for, and what it says.

use itertools::Itertools;

use crate::{
    analysis::{Analysis, ImageRef, TrialSubject},
    inventory::Target,
    report::count,
};

/// A file's index, and then an index within that file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    File(usize),
    Group(usize, usize),
    /// All images for the target of this image.
    Target(usize, usize),
    Container(usize, usize),
    Unit(usize, usize),
    Image(usize, usize),
    Problem(usize, usize),
}

impl Key {
    pub fn file(self) -> usize {
        let (Self::File(file)
        | Self::Group(file, _)
        | Self::Target(file, _)
        | Self::Container(file, _)
        | Self::Unit(file, _)
        | Self::Image(file, _)
        | Self::Problem(file, _)) = self;
        file
    }

    pub fn images(self, analysis: &Analysis) -> Vec<ImageRef> {
        let (index, file) = (self.file(), &analysis.files()[self.file()]);
        let images: Vec<usize> = match self {
            Self::File(_) => (0..file.images.len()).collect(),
            Self::Group(_, group) => analysis.groups[index].all[group]
                .units
                .iter()
                .flat_map(|&unit| file.units[unit].images.iter().copied())
                .sorted()
                .dedup()
                .collect(),
            Self::Target(_, model) => {
                let model = &file.images[model].target;
                file.images
                    .iter()
                    .positions(|image| {
                        (image.target.kind, &image.target.arch) == (model.kind, &model.arch)
                    })
                    .collect()
            }
            Self::Container(_, container) => file.containers[container].images.clone().collect(),
            Self::Unit(_, unit) => file.units[unit].images.clone(),
            Self::Image(_, image) => vec![image],
            Self::Problem(..) => Vec::new(),
        };
        images
            .into_iter()
            .map(|image| ImageRef { file: index, image })
            .collect()
    }

    /// One image that is like the others under this row.
    pub fn sample(self, analysis: &Analysis) -> Option<ImageRef> {
        let file = &analysis.files()[self.file()];
        let image = match self {
            Self::Target(_, image) | Self::Image(_, image) => image,
            Self::Group(index, group) => {
                file.units[analysis.groups[index].all[group].units[0]].images[0]
            }
            Self::Container(_, container) => file.containers[container].images.clone().next()?,
            Self::Unit(_, unit) => file.units[unit].images[0],
            Self::File(_) => (file.images.len() == 1).then_some(0)?,
            Self::Problem(..) => return None,
        };
        Some(ImageRef {
            file: self.file(),
            image,
        })
    }

    /// What a trial load of this row hands to the driver. `None` stands for the whole file.
    pub fn subject(self, analysis: &Analysis) -> Option<TrialSubject> {
        let (file, units) = (self.file(), &analysis.files()[self.file()].units);
        match self {
            Self::Image(..) | Self::Target(..) => self.sample(analysis).map(TrialSubject::Image),
            Self::Unit(_, unit) => Some(TrialSubject::Unit { file, unit }),
            Self::Group(_, group) => Some(TrialSubject::Unit {
                file,
                unit: analysis.groups[file].all[group].units[0],
            }),
            Self::Container(..) => {
                let first = self.sample(analysis)?.image;
                units
                    .iter()
                    .position(|unit| unit.images.contains(&first))
                    .map(|unit| TrialSubject::Unit { file, unit })
            }
            Self::File(_) | Self::Problem(..) => None,
        }
    }

    pub fn name(self, analysis: &Analysis) -> String {
        let (index, file) = (self.file(), &analysis.files()[self.file()]);
        match self {
            Self::File(_) => file.name().to_owned(),
            Self::Group(_, group) => {
                let group = &analysis.groups[index].all[group];
                let has_container = self
                    .sample(analysis)
                    .is_some_and(|at| analysis.image(at).container.is_some());
                count(
                    group.units.len(),
                    if has_container {
                        group.runtime.unit_noun()
                    } else {
                        "loose image"
                    },
                )
            }
            Self::Target(_, image) => file.images[image].target.label(),
            Self::Container(_, container) => match &file.containers[container].member {
                Some(member) => format!("{} in {member}", file.container_name(container)),
                None => file.container_name(container),
            },
            Self::Unit(_, unit) => file.unit_name(unit),
            Self::Image(_, image) => format!("image {}", file.image_number(image)),
            Self::Problem(_, number) => analysis
                .problems(index)
                .get(number)
                .map(ToString::to_string)
                .unwrap_or_default(),
        }
    }

    /// The kind, architecture and ISA columns.
    pub fn columns(self, analysis: &Analysis) -> [String; 3] {
        let file = &analysis.files()[self.file()];
        let list = |targets: &mut dyn Iterator<Item = &Target>| {
            let names = targets.take(64).map(|target| match target.sm() {
                Some(sm) if target.kind == crate::inventory::Kind::Cubin => sm.short(),
                Some(sm) => format!("{} {}", target.kind, sm.short()),
                None => target.label(),
            });
            [String::new(), names.unique().join(", "), String::new()]
        };
        match self {
            Self::Image(_, image) | Self::Target(_, image) => {
                let target = &file.images[image].target;
                let isa = target.isa.filter(|_| matches!(self, Self::Image(..)));
                [
                    target.kind.to_string(),
                    target.arch_name().unwrap_or_default(),
                    isa.map(String::from).unwrap_or_default(),
                ]
            }
            Self::Group(index, group) => {
                list(&mut analysis.groups[index].all[group].targets.iter())
            }
            Self::Container(_, container) => list(
                &mut file.images[file.containers[container].images.clone()]
                    .iter()
                    .map(|image| &image.target),
            ),
            Self::Unit(_, unit) => list(
                &mut file.units[unit]
                    .images
                    .iter()
                    .map(|&image| &file.images[image].target),
            ),
            Self::File(index) => {
                let targets = analysis.groups[index]
                    .all
                    .iter()
                    .take(256)
                    .flat_map(|group| group.targets.iter());
                let [_, archs, isa] = list(
                    &mut targets
                        .sorted_by_key(|target| (target.kind, &target.arch))
                        .dedup_by(|a, b| (a.kind, &a.arch) == (b.kind, &b.arch)),
                );
                [
                    file.format
                        .rsplit(' ')
                        .next()
                        .unwrap_or_default()
                        .to_owned(),
                    archs,
                    isa,
                ]
            }
            Self::Problem(..) => Default::default(),
        }
    }
}
