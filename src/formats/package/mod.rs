//! Packages and compressed files, nested as they come.

mod container_image;
mod stream;
mod tar;
mod zip;

use std::{
    io::{self, Read},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use super::{
    Members,
    bytes::Bytes,
    host::archive,
    limits::{self, Excess},
    scan,
    storage::Spool,
};
use crate::{
    inventory::{Blob, Container, File, Image, Links, Problem, Program, Source, Unit},
    progress::Progress,
};

/// What was found in a file or package. Paths are relative to it, and empty for the thing itself.
#[derive(Default, Clone)]
pub struct Contents {
    pub files: Vec<File>,
    pub without_gpu_code: usize,
    /// Those of the files without GPU code that link to a CUDA runtime.
    pub programs: Vec<Program>,
    /// What it links to, if it is one file without GPU code.
    pub links: Links,
    /// Whether that one file can be started.
    pub is_executable: bool,
    /// Every path in it, if it is a tar archive and so may be a layer of a container image.
    entries: Vec<String>,
}

impl Contents {
    fn of_file(file: File) -> Self {
        if file.is_worth_listing() {
            return Self {
                files: vec![file],
                ..Self::default()
            };
        }
        let program = file.links.cuda_runtime.map(|version| Program {
            path: String::new(),
            cuda_runtime: Some(version),
            libraries: Vec::new(),
            is_named: false,
            is_executable: file.is_executable,
            ..Program::default()
        });
        Self {
            without_gpu_code: 1,
            programs: program.into_iter().collect(),
            links: file.links,
            is_executable: file.is_executable,
            ..Self::default()
        }
    }

    fn damaged(problem: Problem) -> Self {
        let file = File {
            format: "package",
            problems: vec![problem],
            ..File::default()
        };
        Self {
            files: vec![file],
            ..Self::default()
        }
    }

    fn unreadable(error: impl ToString) -> Self {
        Self::damaged(Problem::at(0, error.to_string()))
    }

    /// Puts `name` before each path.
    pub fn under(mut self, name: &str) -> Self {
        for path in self.paths_mut() {
            *path = if path.is_empty() {
                name.to_owned()
            } else {
                format!("{name}/{path}")
            };
        }
        self
    }

    /// Of all that is remembered: files, then programs.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let programs = self.programs.iter().map(|program| &program.path);
        self.files.iter().map(|file| &file.path).chain(programs)
    }

    fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let programs = self.programs.iter_mut().map(|program| &mut program.path);
        self.files
            .iter_mut()
            .map(|file| &mut file.path)
            .chain(programs)
    }

    /// Forgets the files and programs whose path is not wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.files.retain(|file| is_wanted(&file.path));
        self.programs.retain(|program| is_wanted(&program.path));
    }

    fn absorb(&mut self, other: Self) {
        self.programs.extend(other.programs);
        self.files.extend(other.files);
        self.without_gpu_code += other.without_gpu_code;
    }

    /// Roughly the memory that it takes.
    fn weight(&self) -> usize {
        let image = |image: &Image| {
            let texts = [&image.build.identifier, &image.build.options]
                .into_iter()
                .flatten();
            size_of::<(Image, Container, Unit)>() + texts.map(String::len).sum::<usize>()
        };
        let file = |file: &File| {
            let problems = file
                .problems
                .iter()
                .map(|problem| size_of::<Problem>() + problem.message.len());
            let names = file
                .units
                .iter()
                .flat_map(|unit| &unit.kernels)
                .map(String::len);
            let parts = itertools::chain!(file.images.iter().map(image), problems, names);
            size_of::<File>()
                + file.path.len()
                + size_of_val(&file.containers[..])
                + parts.sum::<usize>()
        };
        let program = |program: &Program| size_of::<Program>() + program.path.len();
        let programs = self.programs.iter().map(program);
        self.files.iter().map(file).chain(programs).sum()
    }

    /// Notes that the thing itself ended early.
    fn add_problem(&mut self, problem: Problem) {
        match self.files.iter_mut().find(|file| file.path.is_empty()) {
            Some(file) => file.problems.push(problem),
            None => self.absorb(Self::damaged(problem)),
        }
    }
}

/// Reads one input and everything in it, within one allowance.
pub struct Unpacker<'a> {
    spool: &'a Spool,
    members: Members,
    progress: &'a Progress,
    limit: u64,
    unpacked: AtomicU64,
    remembered: AtomicU64,
    /// The part of the input's size that has not been reported as progress.
    unreported: AtomicU64,
}

impl<'a> Unpacker<'a> {
    pub fn new(spool: &'a Spool, members: Members, size: u64, progress: &'a Progress) -> Self {
        let limit = limits::package_allowance(size);
        Self {
            spool,
            members,
            progress,
            limit,
            unpacked: AtomicU64::new(0),
            remembered: AtomicU64::new(0),
            unreported: AtomicU64::new(size),
        }
    }

    pub fn finish(self) {
        self.advance(u64::MAX);
    }

    fn advance(&self, amount: u64) {
        let before = self
            .unreported
            .update(Relaxed, Relaxed, |left| left.saturating_sub(amount));
        self.progress.advance(before.min(amount));
    }

    pub fn read_input(&self, data: &[u8], source: Source) -> Contents {
        let mut contents = self.read(data, source, 0);
        if !self.remember(0) {
            contents.add_problem(Problem::at(0, Excess::Memory.to_string()));
        }
        contents
    }

    /// Counts memory that the listing keeps, and tells whether that is still within the limit.
    fn remember(&self, bytes: usize) -> bool {
        self.remembered.fetch_add(bytes as u64, Relaxed) + bytes as u64 <= limits::LISTING_BYTES
    }

    fn has_stopped(&self) -> bool {
        self.progress.is_cancelled() || !self.remember(0)
    }

    /// Puts a member's name before its paths.
    fn named(&self, member: Contents, name: &str) -> Contents {
        // One file's path has been counted as the member's name; the copies for the others have not.
        let copies = member.paths().count().saturating_sub(1);
        if copies == 0 || self.remember(name.len() * copies) {
            member.under(name)
        } else {
            Contents::default()
        }
    }

    fn read(&self, data: &[u8], source: Source, depth: usize) -> Contents {
        let bytes = Bytes::new(data);
        let is_deb = || {
            archive::members(bytes)
                .next()
                .is_some_and(|first| first.is_ok_and(|first| first.name == "debian-binary"))
        };
        let read_package = match () {
            () if zip::is_zip(data) => zip::read,
            () if tar::is_tar(data) => tar::read,
            () if stream::is_compressed(data) => stream::read,
            () if is_deb() => read_deb,
            () => {
                let contents = Contents::of_file(scan::file(data, source));
                self.remember(if depth > 0 { contents.weight() } else { 0 });
                return contents;
            }
        };
        if depth >= limits::NESTING {
            return Contents::unreadable(Excess::Depth);
        }
        read_package(self, data, &source, depth + 1)
    }

    /// Reads a member that has to be unpacked first. `size` is what its package states, or 0.
    fn read_stream(&self, member: &mut dyn Read, size: u64, depth: usize) -> Contents {
        let unpacked = match self
            .reserve(size)
            .and_then(|()| self.spool.unpack(member, size))
        {
            Ok(unpacked) => unpacked,
            Err(error) => return Contents::unreadable(error),
        };
        let (blob, len) = (Arc::new(Blob::new()), unpacked.data.len() as u64);
        let mut contents = self.read(&unpacked.data, Source::stored(blob.clone(), len), depth);
        if let Some(error) = &unpacked.error {
            contents.add_problem(Problem::at(len, format!("unpacking stopped here: {error}")));
        }
        // Images that point into the member share its blob.
        let is_wanted = Arc::strong_count(&blob) > 1
            && (self.members == Members::Keep || len <= limits::SMALL_INPUT_BYTES);
        if is_wanted {
            match self.spool.keep(unpacked) {
                Ok(place) => _ = blob.set(place),
                Err(error) => contents.add_problem(Problem {
                    offset: None,
                    message: error.to_string(),
                }),
            }
        }
        contents
    }

    /// Fails at once if `size` more bytes would pass the limit.
    fn reserve(&self, size: u64) -> io::Result<()> {
        self.progress.check().map_err(io::Error::other)?;
        if self.unpacked.load(Relaxed).saturating_add(size) > self.limit {
            return Err(io::Error::new(
                io::ErrorKind::QuotaExceeded,
                Excess::Size {
                    what: "the package",
                    limit: self.limit,
                },
            ));
        }
        Ok(())
    }

    /// Counts what a decoder puts out against the limit, and as progress in proportion to `stored`.
    fn meter<R: Read>(&self, decoder: R, stored_per_unpacked: f64) -> impl Read {
        Metered(decoder, move |len: usize| {
            self.advance((len as f64 * stored_per_unpacked) as u64);
            self.unpacked.fetch_add(len as u64, Relaxed);
            self.reserve(0)
        })
    }
}

/// Tells a function how much each read gave.
struct Metered<R, F>(R, F);

impl<R: Read, F: FnMut(usize) -> io::Result<()>> Read for Metered<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        self.1(len).map(|()| len)
    }
}

fn read_deb(unpacker: &Unpacker, data: &[u8], source: &Source, depth: usize) -> Contents {
    let (mut contents, mut has_files) = (Contents::default(), false);
    for member in archive::members(Bytes::new(data)) {
        match member {
            Ok(member) if member.name.starts_with("data.tar") && !has_files => {
                let stored = member.data;
                contents =
                    unpacker.read(stored.data, source.slice(stored.start, stored.len()), depth);
                has_files = true;
            }
            Ok(_) => {}
            Err(problem) => contents.add_problem(problem),
        }
    }
    if !has_files && contents.files.is_empty() {
        contents.add_problem(Problem::at(
            data.len() as u64,
            "the Debian package ends before its files",
        ));
    }
    contents
}
