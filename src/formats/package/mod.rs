//! Packages and compressed files, nested as they come.

mod container_image;
mod deb;
mod rpm;
mod rpm_header;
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
    Members, host,
    limits::{self, Excess},
    loader::LoaderFact,
    metadata::{self, Clue, Fact},
    scan,
    storage::Spool,
};
use crate::{
    inventory::{Blob, Container, File, HostCode, Image, Links, Problem, Program, Source, Unit},
    progress::Progress,
};

/// What was found in a file or package. Paths are relative to it, and empty for the thing itself.
#[derive(Default, Clone)]
pub struct Contents {
    pub files: Vec<File>,
    pub without_gpu_code: usize,
    /// The executables and shared libraries among the files without GPU code.
    pub programs: Vec<Program>,
    pub clues: Vec<Clue>,
    /// What it links to, if it is one file without GPU code.
    pub links: Links,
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
        let is_program = file.is_linked || !file.links.gpu_libraries.is_empty();
        let program = is_program.then(|| Program {
            cuda_runtime: file.links.cuda_runtime,
            is_executable: file.is_executable,
            soname: file.links.soname.clone(),
            needed: file.links.needed.clone(),
            compiler: file.compiler,
            size: file.size(),
            host: file.host.clone(),
            ..Program::default()
        });
        Self {
            without_gpu_code: 1,
            programs: program.into_iter().collect(),
            links: file.links,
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

    /// Notes that the thing itself has members.
    fn mark_as_archive(&mut self, is_zip: bool, file_count: usize) {
        let fact = Fact::Archive { is_zip, file_count };
        self.clues.push(Clue::new(fact));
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

    /// Of all that is remembered: files, programs, then clues.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let programs = self.programs.iter().map(|program| &program.path);
        let clues = self.clues.iter().map(|clue| &clue.path);
        self.files
            .iter()
            .map(|file| &file.path)
            .chain(programs)
            .chain(clues)
    }

    fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let programs = self.programs.iter_mut().map(|program| &mut program.path);
        self.files
            .iter_mut()
            .map(|file| &mut file.path)
            .chain(programs)
            .chain(self.clues.iter_mut().map(|clue| &mut clue.path))
    }

    /// Forgets all whose path is not wanted.
    pub fn retain(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.files.retain(|file| is_wanted(&file.path));
        self.programs.retain(|program| is_wanted(&program.path));
        self.clues.retain(|clue| is_wanted(&clue.path));
    }

    fn absorb(&mut self, other: Self) {
        self.programs.extend(other.programs);
        self.files.extend(other.files);
        self.clues.extend(other.clues);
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
        let libraries = |soname: &Option<String>, needed: &[String]| {
            size_of_val(needed) + needed.iter().chain(soname).map(String::len).sum::<usize>()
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
                + libraries(&file.links.soname, &file.links.needed)
                + file.host.as_deref().map_or(0, HostCode::weight)
                + size_of_val(&file.containers[..])
                + parts.sum::<usize>()
        };
        let program = |program: &Program| {
            size_of::<Program>()
                + program.path.len()
                + libraries(&program.soname, &program.needed)
                + program.host.as_deref().map_or(0, HostCode::weight)
        };
        let programs = self.programs.iter().map(program);
        let clues = self.clues.iter().map(Clue::weight);
        self.files
            .iter()
            .map(file)
            .chain(programs)
            .chain(clues)
            .sum()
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
    is_only_input: bool,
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
            is_only_input: false,
        }
    }

    /// Says whether the input is the only one, so that a plain file has none to be compared with.
    pub fn only_input(self, is_only_input: bool) -> Self {
        Self {
            is_only_input,
            ..self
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

    pub fn read_input(&self, name: &str, data: &[u8], source: Source) -> Contents {
        let mut contents = self.read(name, data, source, 0);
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

    /// `name` is its path in what holds it, by which metadata is known.
    fn read(&self, name: &str, data: &[u8], source: Source, depth: usize) -> Contents {
        let read_package = match () {
            () if zip::is_zip(data) => zip::read,
            () if tar::is_tar(data) => tar::read,
            () if stream::is_compressed(data) => stream::read,
            () if deb::is_deb(data) => deb::read,
            () if rpm::is_rpm(data) => rpm::read,
            () => return self.read_plain(name, data, source, depth),
        };
        if depth >= limits::NESTING {
            return Contents::unreadable(Excess::Depth);
        }
        read_package(self, data, &source, depth + 1)
    }

    fn read_plain(&self, name: &str, data: &[u8], source: Source, depth: usize) -> Contents {
        let stamp = source.stamp();
        let mut file = scan::file(data, source, self.progress, &|len| {
            // A member's bytes are counted by its package.
            self.advance(if depth == 0 { len } else { 0 });
        });
        if file.is_linked {
            let file_name = metadata::split(name).1;
            file.compiler = host::compiler(&file, file_name, data);
            if self.members == Members::Keep {
                let code = host::host_code(data, file_name, !file.images.is_empty());
                file.host = code.map(|code| Arc::new(HostCode { stamp, ..code }));
            }
            if !file.images.is_empty() && (depth > 0 || !self.is_only_input) {
                file.links.exports = host::exports(data);
            }
        }
        let mut contents = Contents::of_file(file);
        contents.clues.extend(Clue::read(name, data));
        contents
            .clues
            .extend(LoaderFact::read(name, data).map(|fact| Clue::new(Fact::Loader(fact))));
        self.remember(if depth > 0 { contents.weight() } else { 0 });
        contents
    }

    /// Reads a member that has to be unpacked first. `size` is what its package states, or 0.
    fn read_stream(&self, name: &str, member: &mut dyn Read, size: u64, depth: usize) -> Contents {
        let unpacked = match self
            .reserve(size)
            .and_then(|()| self.spool.unpack(member, size))
        {
            Ok(unpacked) => unpacked,
            Err(error) => return Contents::unreadable(error),
        };
        let (blob, len) = (Arc::new(Blob::new()), unpacked.data.len() as u64);
        let mut contents = self.read(
            name,
            &unpacked.data,
            Source::stored(blob.clone(), len),
            depth,
        );
        if let Some(error) = &unpacked.error {
            // Metadata that is cut or changed may still parse.
            contents.clues.retain(|clue| {
                !clue.path.is_empty()
                    || matches!(*clue.fact, Fact::Archive { .. } | Fact::Described(_))
            });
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
