//! `nvidia-smi --query-gpu=... --format=csv`, with or without its header.

use std::iter::Peekable;

use super::{
    gpu_list::{GpuList, Sighting, View, compute_capability},
    text::Text,
    versions::is_driver_number,
};
use crate::{catalog::products, inventory::Vendor};

/// A row that mail has wrapped continues on at most this many lines.
const MAX_WRAPS: usize = 3;
const MAX_NAME_BYTES: usize = 96;

pub fn read(text: &Text) -> Vec<GpuList> {
    let mut lines = text.as_str().lines().peekable();
    let mut gpu_lists = Vec::new();
    while let Some(&line) = lines.peek() {
        let sightings: Vec<_> = if row_by_shape(line).is_some() {
            std::iter::from_fn(|| take_row(&mut lines, 1, row_by_shape)).collect()
        } else if let Some(columns) = take_heading(&mut lines) {
            std::iter::from_fn(|| take_row(&mut lines, columns.count, |row| columns.read(row)))
                .collect()
        } else {
            continue;
        };
        if !sightings.is_empty() {
            gpu_lists.push(GpuList {
                view: View::Installed,
                sightings,
            });
        }
    }
    gpu_lists
}

/// Names hold no separator, and a spreadsheet may have quoted them or changed the commas.
fn fields(line: &str) -> impl Iterator<Item = &str> {
    let separator = [',', ';']
        .into_iter()
        .find(|separator| line.contains(*separator))
        .unwrap_or('\t');
    line.trim_end_matches(separator)
        .split(separator)
        .map(|field| field.trim_matches([' ', '\t', '"', '\'']))
}

struct Columns {
    count: usize,
    name: Option<usize>,
    compute_cap: Option<usize>,
    driver: Option<usize>,
}

/// Consumes a line, and gives the columns if it is the header or the command that names them.
fn take_heading<'a>(lines: &mut Peekable<impl Iterator<Item = &'a str>>) -> Option<Columns> {
    let mut heading = lines.next()?.to_ascii_lowercase();
    if let Some((_, query)) = heading.split_once("--query-gpu") {
        return Columns::new(query.trim_start_matches(['=', ' ']).split(" -").next()?);
    }
    let holds_titles =
        |line: &&str| line.starts_with(char::is_lowercase) && !line.contains(char::is_numeric);
    if heading.ends_with(',') && Columns::new(&heading).is_some() {
        heading.extend(lines.next_if(holds_titles).map(str::to_ascii_lowercase));
    }
    Columns::new(&heading)
}

/// Consumes the next row, unless it is none.
fn take_row<'a>(
    lines: &mut Peekable<impl Iterator<Item = &'a str> + Clone>,
    columns: usize,
    read: impl Fn(&str) -> Option<Sighting>,
) -> Option<Sighting> {
    let mut rest = lines.clone();
    let mut row = rest.next()?.to_owned();
    for _ in 0..MAX_WRAPS {
        if fields(&row).count() < columns {
            row = format!("{row} {}", rest.next()?);
        }
    }
    let sighting = read(&row)?;
    *lines = rest;
    Some(sighting)
}

impl Columns {
    fn new(heading: &str) -> Option<Self> {
        let position = |titles: &[&str]| fields(heading).position(|title| titles.contains(&title));
        let (name, compute_cap) = (position(&["name", "gpu_name"]), position(&["compute_cap"]));
        let driver = position(&["driver_version"]);
        name.or(compute_cap).or(driver)?;
        Some(Self {
            count: fields(heading).count(),
            name,
            compute_cap,
            driver,
        })
    }

    fn read(&self, row: &str) -> Option<Sighting> {
        let row: Vec<_> = fields(row).collect();
        let field = |column: Option<usize>| row.get(column?).copied();
        let name = field(self.name).unwrap_or_default();
        let arch = field(self.compute_cap).and_then(compute_capability);
        let driver = field(self.driver)
            .filter(|number| is_driver_number(number))
            .map(str::to_owned);
        let is_row =
            row.len() == self.count && (arch.is_some() || driver.is_some() || is_nvidia_name(name));
        is_row.then(|| Sighting {
            driver,
            ..Sighting::new(Vendor::Nvidia, name, arch)
        })
    }
}

/// Without a header, each field is known by how it is written.
fn row_by_shape(row: &str) -> Option<Sighting> {
    let is_value = |field: &&str| {
        field.starts_with(|c: char| c.is_ascii_digit() || c == '[')
            && field.matches(' ').count() <= 1
            || !field.is_empty() && !field.contains(' ') && !is_nvidia_name(field)
    };
    let (values, names): (Vec<_>, Vec<_>) = fields(row).partition(is_value);
    let [name] = names[..] else { return None };
    if !is_nvidia_name(name) {
        return None;
    }
    let arch = values.iter().find_map(|value| compute_capability(value));
    // A power limit without its unit looks like a driver, but is a round number.
    let driver = values
        .iter()
        .find(|value| is_driver_number(value) && !value.ends_with(".00"));
    let has_memory = values
        .iter()
        .any(|value| value.to_ascii_lowercase().ends_with(" mib"));
    let is_row = arch.is_some() || driver.is_some() || has_memory;
    is_row.then(|| Sighting {
        driver: driver.map(|d| d.to_string()),
        ..Sighting::new(Vendor::Nvidia, name, arch)
    })
}

/// A text of nothing but names, as `--query-gpu=name --format=csv,noheader` prints them.
pub fn bare_names(text: &Text) -> Vec<GpuList> {
    let is_name = |line: &str| line.starts_with(char::is_uppercase) && is_nvidia_name(line);
    let names = text
        .as_str()
        .lines()
        .map(|line| Sighting::if_gpu_name(line).filter(|_| is_name(line)));
    let sightings = names
        .collect::<Option<Vec<_>>>()
        .filter(|sightings| !sightings.is_empty());
    sightings
        .map(|sightings| GpuList {
            view: View::Installed,
            sightings,
        })
        .into_iter()
        .collect()
}

/// A name begins with its brand, where a sentence or a label merely has one.
fn is_nvidia_name(field: &str) -> bool {
    let first_word = field.split(' ').next().unwrap_or_default();
    let is_branded = || {
        products::vendor_of(first_word) == Some(Vendor::Nvidia)
            || products::vendor_of(field).is_none() && Sighting::if_gpu_name(field).is_some()
    };
    // Of the words in a name, only the one in "with Max-Q Design" is in small letters.
    let is_prose = field.starts_with(char::is_uppercase)
        && field
            .split(' ')
            .any(|word| word != "with" && word.starts_with(char::is_lowercase));
    let has_label = field.contains([':', '|', '=', '/']);
    field.len() <= MAX_NAME_BYTES
        && field.contains([' ', '-'])
        && !has_label
        && !is_prose
        && is_branded()
}
