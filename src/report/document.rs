//! Reports to pass on: Markdown for a ticket, and one self-contained HTML page.

use std::path::{Path, PathBuf};

use askama::Template;
use itertools::Itertools;

use super::{
    Finding,
    describe::{driver_line, gpu_name, inventory_line, oldest_driver},
    findings, no_code, reported_errors,
    words::{count, printable, size},
};
use crate::{
    analysis::{Analysis, Assessment, Cell, Column, Dimension, Grid, ImageRef, Row, Slice},
    inventory::Version,
    verdict::Verdict,
};

/// How many kernels of a group a ticket names. The page names all that are missing.
const TICKET_KERNELS: usize = 20;

#[derive(Template)]
#[template(config = "assets/templates/askama.toml", path = "report.html")]
struct Page<'a> {
    document: &'a Document<'a>,
    analysis: &'a Analysis,
}

#[derive(Template)]
#[template(
    config = "assets/templates/askama.toml",
    path = "report.md",
    escape = "none"
)]
struct Ticket<'a> {
    document: &'a Document<'a>,
}

struct Document<'a> {
    title: String,
    verdict: Verdict,
    /// Stands in for the findings where there are none.
    fallback: String,
    findings: Vec<Finding>,
    machine: Vec<String>,
    inventory: String,
    problems: Vec<String>,
    grids: Vec<&'a Grid>,
    targets: Vec<Slice>,
}

impl<'a> Document<'a> {
    fn new(analysis: &Analysis, assessment: &Assessment, grids: &'a [Grid]) -> Self {
        let machine = &assessment.machine;
        let gpus = machine
            .gpus
            .iter()
            .map(gpu_name)
            .dedup_with_count()
            .map(|(copies, gpu)| {
                if copies > 1 {
                    format!("{copies} × {gpu}")
                } else {
                    gpu
                }
            });
        let driver = Some(super::sentence(&driver_line(machine))).filter(|line| !line.is_empty());
        // A list of visible devices may name GPUs by UUID.
        let variables = machine.env.iter().map(|(name, value)| {
            format!(
                "{name}={}",
                if value.contains("GPU-") || value.contains("MIG-") {
                    "(UUIDs)"
                } else {
                    value
                }
            )
        });
        let faults = machine.problems.iter().map(ToString::to_string);
        let files = analysis.files();
        let problems = (0..files.len()).flat_map(|index| {
            analysis
                .problems(index)
                .into_iter()
                .map(move |problem| format!("{}: {problem}", files[index].path))
        });
        Self {
            title: if let [only] = files {
                only.name().to_owned()
            } else {
                format!("{} with GPU code", count(files.len(), "file"))
            },
            verdict: assessment.verdict,
            fallback: if assessment.verdict == Verdict::None {
                no_code(analysis)
            } else {
                "No GPU was named; the table shows which ones are covered".to_owned()
            },
            findings: findings(analysis, assessment)
                .into_iter()
                .dedup_by(|a, b| a.summary == b.summary)
                .collect(),
            machine: itertools::chain!(
                gpus,
                driver,
                variables,
                faults,
                reported_errors(assessment)
            )
            .collect(),
            inventory: inventory_line(analysis),
            problems: problems.collect(),
            grids: grids.iter().filter(|grid| grid.is_relevant).collect(),
            targets: analysis.sizes(Dimension::Architecture, None),
        }
    }
}

impl Grid {
    /// The rows worth showing: GPUs that people own, and any other on which the files work.
    pub fn notable_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows
            .iter()
            .filter(|row| !row.products.is_empty() || row.verdict.works())
    }

    /// The notable rows that some notable column supports, newest first.
    pub fn rows_for_grid(&self) -> Vec<&Row> {
        let is_supported = |row: &&Row| {
            self.notable_columns()
                .any(|(index, _)| row.cells[index].is_some())
        };
        self.notable_rows()
            .filter(is_supported)
            .collect_vec()
            .into_iter()
            .rev()
            .collect()
    }

    /// A row's notable cells, with equal neighbours as one.
    fn runs_in(&self, row: &Row) -> Vec<(usize, Cell)> {
        self.notable_columns()
            .map(|(index, _)| row.cells[index])
            .dedup_with_count()
            .collect()
    }

    /// The columns worth showing, with their indices and headings.
    pub fn notable_columns(&self) -> impl Iterator<Item = (usize, String)> {
        self.columns
            .iter()
            .enumerate()
            .filter_map(|(index, column)| match column {
                Column::Cuda(release) => {
                    (release.cuda >= Version::new(11, 0)).then(|| (index, release.cuda.to_string()))
                }
                Column::Rocm(rocm) => Some((index, rocm.to_string())),
                Column::Newest => Some((index, "newest".to_owned())),
            })
    }
}

pub type Renderer = fn(&Analysis, &Assessment, &[Grid]) -> String;

/// A path that no report is written to.
#[derive(Debug, thiserror::Error)]
pub enum ReportPathError {
    #[error("{} is an input, and is never written to", .0.display())]
    IsInput(PathBuf),
    #[error("{} must end in .html or .md", .0.display())]
    UnknownEnding(PathBuf),
}

/// Goes by the ending of the file to be written, which must not be one of the inputs.
pub fn renderer_for(path: &Path, inputs: &[PathBuf]) -> Result<Renderer, ReportPathError> {
    if path.canonicalize().is_ok_and(|path| {
        inputs
            .iter()
            .any(|input| input.canonicalize().is_ok_and(|input| input == path))
    }) {
        return Err(ReportPathError::IsInput(path.to_owned()));
    }
    match path
        .extension()
        .unwrap_or_default()
        .to_ascii_lowercase()
        .to_str()
    {
        Some("html" | "htm") => Ok(html),
        Some("md" | "markdown") => Ok(markdown),
        _ => Err(ReportPathError::UnknownEnding(path.to_owned())),
    }
}

pub fn html(analysis: &Analysis, assessment: &Assessment, grids: &[Grid]) -> String {
    let page = Page {
        document: &Document::new(analysis, assessment, grids),
        analysis,
    }
    .to_string();
    without_home(page, |home| {
        askama::filters::escape(home, askama::filters::Html)
            .map_or(String::new(), |escaped| escaped.to_string())
    })
}

pub fn markdown(analysis: &Analysis, assessment: &Assessment, grids: &[Grid]) -> String {
    let ticket = Ticket {
        document: &Document::new(analysis, assessment, grids),
    }
    .to_string();
    without_home(without_home(ticket, str::to_owned), prose)
}

/// Puts `~` for the user's home folder, which `escape` spells as the text does.
fn without_home(text: String, escape: impl Fn(&str) -> String) -> String {
    let Some(home) = dirs::home_dir().filter(|home| home.parent().is_some()) else {
        return text;
    };
    let home = regex::escape(&escape(
        home.to_string_lossy().trim_end_matches(['/', '\\']),
    ));
    match regex::Regex::new(&format!(r"(^|[^A-Za-z0-9_.~-]){home}($|[^A-Za-z0-9_-])")) {
        Ok(pattern) => pattern.replace_all(&text, "$1~$2").into_owned(),
        Err(_) => text,
    }
}

/// Text that Markdown shows as it is. An underscore within a word is safe, and common here.
fn prose(text: &str) -> String {
    let text = printable(text);
    let is_word = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_active = match c {
            '_' => !(is_word(before.chars().next_back()) && is_word(after.chars().next())),
            ':' => after.starts_with("//"),
            '.' => {
                before.ends_with("www")
                    || at < 10 && before.bytes().all(|byte| byte.is_ascii_digit())
            }
            '-' | '+' | '=' => at == 0,
            _ => r"\`*[]|~#!$@".contains(c),
        };
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ => escaped.extend(is_active.then_some('\\').into_iter().chain([c])),
        }
    }
    escaped
}

/// A code span. Text that could end one, or pass for
/// markup in a careless renderer, is escaped as prose instead.
fn code(text: &str) -> String {
    if text.contains(['`', '<', '|', '[']) || text.is_empty() {
        prose(text)
    } else {
        format!("`{}`", printable(text))
    }
}

fn image_row(analysis: &Analysis, &file: &usize, &image: &usize) -> [String; 7] {
    let at = ImageRef { file, image };
    let (found, text) = (analysis.image(at), |value: Option<String>| {
        value.unwrap_or_default()
    });
    let target = &found.target;
    let number = analysis.files()[file].image_number(image);
    [
        number,
        target.kind.to_string(),
        text(target.arch_name()),
        text(target.isa.map(String::from)),
        target.compression.to_string(),
        size(found.stored_size),
        size(found.size()),
    ]
}
